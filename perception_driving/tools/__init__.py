"""The commands that need a perception model."""
