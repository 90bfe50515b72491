"""The command that runs a model over a log: detections, a video, and scores."""
