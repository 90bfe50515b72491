"""Models that detect, track, map and localize."""
