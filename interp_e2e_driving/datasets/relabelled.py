"""An imported drive whose labels are a model's. Its own are withheld, from that model too."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from interp_e2e_driving.datasets.drives import StoredDrive
from interp_e2e_driving.datasets.scan_file import label_of_row
from interp_e2e_driving.recordings import Log, Scan
from interp_e2e_driving.recordings.scan import Label
from interp_e2e_driving.utils.console import progress_bar
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record, write_record

FORMAT_VERSION = 1
# From a log and a model's name or folder to the labels of each scan, complete all round.
Labeller = Callable[[Log, str], Iterable[tuple[Label, ...]]]
_LOG = logging.getLogger(__name__)


class RelabelledDrive(StoredDrive):
    """It has no labels until `label` is called."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if not (self.continuous and self.pose_source):
            raise UserError(
                f"The scans of {folder} are unrelated moments, in which nothing can be tracked. "
                "train_eval.dataset_labeller needs a drive; leave this one out."
            )
        self.has_labels = False
        self._labels: list[tuple[Label, ...]] | None = None

    def scan(self, index: int, cameras: Collection[str] | None = None, points: bool = True) -> Scan:
        labels = None if self._labels is None else self._labels[index]
        scan = super().scan(index, cameras, points)
        return dataclasses.replace(scan, labels=labels, labelled=None)

    def label(self, labeller: Labeller, model: str, folder: Path) -> int:
        """Returns how many objects count. The labels are kept in `folder`, and made only once."""
        path = folder / f"{self.name}-{self.digest[:12]}.json"
        if path.exists():
            rows = read_record(path, FORMAT_VERSION)["labels"]
        else:
            rows = []
            with progress_bar("Labelling", len(self)) as bar:
                for labels in labeller(self, model):
                    rows.append([dataclasses.astuple(label) for label in labels])
                    bar.update()
        self._labels = [tuple(label_of_row(*row) for row in scan) for scan in rows]
        self.has_labels = True
        counted = {(o.category, o.track_id) for scan in self._labels for o in scan if not o.ignore}
        if counted and not path.exists():
            folder.mkdir(exist_ok=True)
            write_record(path, FORMAT_VERSION, {"model_labelled_by": model, "labels": rows})
        kinds = ", ".join(f"{name} {n}" for name, n in Counter(c for c, _ in counted).most_common())
        _LOG.info("Model-labelled objects in %s: %s.", self.name, kinds or "none")
        return len(counted)
