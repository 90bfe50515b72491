"""The embedded town: SUMO traffic, a bicycle-model ego and ray-cast sensors."""
