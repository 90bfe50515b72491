"""Run folders written by hand, and a reader for their pages."""

import json
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from interp_e2e_driving.utils.gif_utils import encode_gif

MARKUP = "</td></title><script>document.title='ran'</script>\"&é"


def write_run(folder, lines, config="", command=("train-eval",)):
    folder.mkdir(parents=True, exist_ok=True)
    record = {"format_version": 1, "seed": 0, "command": command, "versions": {"python": "3.11"}}
    (folder / "run.json").write_text(json.dumps(record))
    (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "operative_config.gin").write_text(config, encoding="utf-8")
    return folder


def write_evaluation(folder, scores, config=None):
    folder.mkdir(parents=True)
    (folder / "metrics.json").write_text(json.dumps(scores))
    if config is not None:
        (folder / "operative_config.gin").write_text(config)
    return folder


def write_pictures(folder):
    """A GIF that flashes, and each of a perception model's files."""
    video = np.zeros((2, 32, 32, 3), np.uint8)
    video[1] = 255
    for name in ("bbVideoEvalPolicy", "bbVideoEvalPolicy_1"):
        (folder / f"{name}.gif").write_bytes(encode_gif(video, 10))
    for name in ("precision_recall", "map", "worst_frame_0"):
        Image.fromarray(video[1]).save(folder / f"{name}.png")
    true, estimated = (
        [[10, 10], [20, 10], [30, 10], [40, 10]],
        [[900, 0], [20, 15], [30, 11], [40, 10]],
    )
    paths = {"map_corner": [0, 0], "map_extent": [100, 50]}
    paths["episodes"] = [{"episode": 0, "true": true, "estimated": estimated}]
    worst = {"frames": [{"episode": 0, "frame": 3, "missed": 2, "false": 1}]}
    for name, record in (("paths", paths), ("worst_frames", worst)):
        (folder / f"{name}.json").write_text(json.dumps({"format_version": 1, **record}))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.text, self._in_cell = [], [], "", False
        self.feed(path.read_text(encoding="utf-8"))

    def all(self, name, attribute):
        return [attributes[attribute] for tag, attributes in self.tags if tag == name]

    def row(self, first):
        return next(row[1:] for row in self.rows if row[0] == first)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data
