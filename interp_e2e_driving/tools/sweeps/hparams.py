"""Makes a trial appear in TensorBoard's HParams tab."""

import io

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams import api as hparams
from tensorboard.summary.writer.record_writer import RecordWriter

from interp_e2e_driving.tools.sweeps.trials import Trial
from interp_e2e_driving.utils.records import replace_file

# TensorBoard follows only the last event file of a folder by name, which must stay the run's.
_FILE = "events.out.tfevents.0000000000.hparams"


def write_hparams(trial: Trial) -> None:
    """A variant's seeds share one id, so that the tab shows their mean."""
    variant = trial.checked.variant
    values = {
        name: value if isinstance(value, bool | int | float | str) else repr(value)
        for name, value in variant.values.items()
    }
    name = f"{trial.sweep_folder.name}/{variant.name}"
    summary = hparams.hparams_pb(values or {"sweep": trial.sweep_folder.name}, trial_id=name)
    event = Event()
    event.summary.ParseFromString(summary.SerializeToString())
    content = io.BytesIO()
    RecordWriter(content).write(event.SerializeToString())
    replace_file(trial.folder / _FILE, content.getvalue())
