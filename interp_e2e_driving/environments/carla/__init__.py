"""CARLA as a world for the driving task. The `carla` package is imported only when needed."""
