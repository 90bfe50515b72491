"""The names and the format version of the files that an evaluation leaves for the report."""

FORMAT_VERSION = 1
PRECISION_RECALL = "precision_recall.png"
MAP = "map.png"
PATHS = "paths.json"
WORST_FRAMES = "worst_frames.json"


def worst_frame_picture(rank: int) -> str:
    return f"worst_frame_{rank}.png"
