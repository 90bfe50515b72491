"""Checks a live CARLA server against what `carla-v0` assumes of one."""
