"""Lifelike streets for the town's lidar, drawn anew for each episode. See docs/streets.md."""
