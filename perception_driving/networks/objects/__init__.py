"""A model that keeps a recurrent state for each object, and reads lidar alone."""
