"""The part of SAPIEN that fetches and loads GPU physics."""
