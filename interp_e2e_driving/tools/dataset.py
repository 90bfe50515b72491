"""Says what a data set holds, and draws an episode.

Example:
  scripts/dataset.py logs/town-v0/collect --draw=0
"""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.datasets.reader import Dataset
from interp_e2e_driving.replay import OBSERVATION
from interp_e2e_driving.utils import checks, console, video
from interp_e2e_driving.utils.errors import UserError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", help="several are combined")
    parser.add_argument("--draw", type=int, metavar="N", help="draws episode N, counted from 0")
    parser.add_argument("--gif", type=Path, help="where to (default: episode-N.gif)")
    flags = parser.parse_args(argv)

    def run() -> None:
        dataset = Dataset(flags.folders)
        print(console.table(_facts(dataset)))
        if flags.draw is not None:
            _draw(dataset, flags.draw, flags.gif or Path(f"episode-{flags.draw}.gif"))

    return console.run_command(run)


def _facts(dataset: Dataset) -> dict[str, object]:
    about, episodes = dataset.description, dataset.episodes
    size = sum(file.stat().st_size for folder in dataset.folders for file in folder.rglob("*"))
    facts: dict[str, object] = {
        "environment": about.env_name,
        "episodes": len(episodes),
        "frames": sum(episode.span.length for episode in episodes),
        "on disk": f"{size / 1e6:.1f} MB",
        "action": about.action_space(),
    }
    if (task := about.driving_task()) and not dataset.drives:
        facts["seconds a frame"] = task.dt * task.action_repeat
        facts["route drawn"] = task.display_route
    drives = {drive.town: drive for drive in dataset.drives}
    towns = Counter(e.town.name for e in episodes if e.town and e.town not in drives)
    for name, count in towns.items():
        facts[f"town {name}"] = f"{count} episodes"
    for drive in drives.values():
        told = (f"{key}: {drive.summary[key]}" for key in ("scans", "labels", "poses"))
        facts[f"drive {drive.name}"] = "; ".join([drive.format, *told])
    for name, (shape, dtype) in about.observations.items():
        held = f"{'×'.join(map(str, shape))} {dtype}"
        facts[OBSERVATION + name] = "not recorded" if name in about.blank else held
    return facts


def _draw(dataset: Dataset, number: int, path: Path) -> None:
    about = dataset.description
    episode = dataset.read(
        dataset.episodes[checks.whole("--draw", number, 0, len(dataset.episodes) - 1)]
    )
    images = [
        OBSERVATION + name
        for name, (shape, dtype) in about.observations.items()
        if shape[2:] == [3] and dtype == "uint8" and name not in about.blank
    ]
    if episode is None or not images:
        raise UserError(f"Episode {number} holds no image that can be read. Leave out --draw.")
    task = about.driving_task()
    fps = 1 / (task.dt * task.action_repeat) if task else video.DEFAULT_FPS
    gif = video.encode_gif(video.side_by_side(episode.packed.unpack(images).values()), fps)
    try:
        path.expanduser().write_bytes(gif)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Use --gif.") from None
    print(f"\nDrew {', '.join(name.removeprefix(OBSERVATION) for name in images)} in {path}")


if __name__ == "__main__":
    sys.exit(main())
