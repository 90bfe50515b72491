"""The town's scenery, and the ray casting that its camera and lidar share."""
