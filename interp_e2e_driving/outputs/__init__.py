"""What a run writes: its folder, metrics, videos, export and report, and the copy for W&B."""
