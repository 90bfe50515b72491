"""Learned dynamics that carry a perceived scene several seconds ahead."""
