"""A run's checkpoints: the newest ones, the best one, and the policy alone."""

import math
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents.job import Job
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import UserError

KEPT = 3
_RESULTS = ("model", "policy", "best", "export", "eval", "metrics.jsonl")
# A loss has exploded if it is this many times what the last trusted one may have grown to.
_EXPLOSION = 1000.0
_GROWTH_PER_STEP, _MOST_GROWTH = 1.02, 1000.0


class Checkpoints:
    """`train/` is all that a run resumes from. Its notes hold the place of all else.

    Weights can be finite and still ruined, which only the next step's loss shows. So a checkpoint
    is trusted once that loss is ordinary, and the newest trusted one is always kept.
    """

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder, self._job, self._step = folder, job, job.step
        self._whole = {"agent": job.agent, "global_step": job.step}
        self._train = CheckpointFolder(folder / "train", KEPT, **self._whole)
        self._best = CheckpointFolder(folder / "best", **self._whole)
        self._policy = CheckpointFolder(
            folder / "policy", KEPT, policy=job.agent.policy, global_step=job.step
        )
        self._saved_step: int | None = None
        self._trusted: tuple[int, float] | None = None  # its step, and the loss that followed

    def restore(self) -> dict[str, Any] | None:
        """Loads the newest undamaged checkpoint. Returns its notes, or None in a new run."""
        notes = self._train.restore()
        if notes is not None:
            self._saved_step, self._trusted = int(self._step), notes.get("trusted")
        elif held := [name for name in _RESULTS if (self._folder / name).exists()]:
            raise UserError(
                f"{self._folder} has no checkpoint in train/, so training would start anew and "
                f"replace its {', '.join(held)}. Put train/ back, or pass another "
                "--experiment_name."
            )
        return notes

    def restore_chosen(self, choice: int | str) -> None:
        """Loads 'newest', 'best' or a step's."""
        source, step = _chosen(self._folder, choice, **self._whole)
        source.restore(step)

    def save(self, notes: dict[str, Any]) -> None:
        self._saved_step = int(self._step)
        trusted_step = self._trusted[0] if self._trusted else None
        self._train.save(self._saved_step, notes | {"trusted": self._trusted}, trusted_step)

    def note_loss(self, step: int, loss: float) -> None:
        """`loss` is the size of the one that the weights of `step` have given."""
        if step != self._saved_step:
            return
        usual = math.inf
        if self._trusted:
            growth = _GROWTH_PER_STEP ** min(step - self._trusted[0], 1000)
            usual = self._trusted[1] * min(growth, _MOST_GROWTH)
        if loss <= _EXPLOSION * usual:
            self._trusted = step, min(max(loss, 1.0), usual)

    def go_back(self) -> int:
        """After a divergence, returns to the trusted checkpoint and gives its step.

        The newer ones move to `diverged/`. If none is known to be trusted, the newest one does.
        """
        steps = self._train.steps()
        trusted = self._trusted[0] if self._trusted else None
        step = max([s for s in steps[:-1] if trusted is None or s <= trusted], default=steps[0])
        step = trusted if trusted in steps else step
        self._train.set_aside_after(step, self._folder / "diverged")
        self._train.restore()
        self._job.save_model(self._folder)
        self.save_policy()
        return step

    def save_if_best(self, score: float) -> None:
        best = self._best.notes() or {"score": -math.inf}
        if score >= best["score"]:  # never for an undefined score
            self._best.save(int(self._step), {"score": score})

    def best_steps(self) -> list[int]:
        return self._best.steps()

    def save_policy(self) -> None:
        self._policy.save(int(self._step))


def find_checkpoint(folder: Path, choice: int | str) -> str:
    """The path that TensorFlow reads a run's 'newest' or 'best' checkpoint from, or a step's."""
    source, step = _chosen(folder, choice)
    return str(source.find(step))


def no_checkpoint(folder: Path) -> UserError:
    return UserError(
        f"This needs a checkpoint, and {folder} has none. Train first, or name the folder of a run "
        "that has."
    )


def _chosen(folder: Path, choice: int | str, **parts: Any) -> tuple[CheckpointFolder, int | None]:
    train, best = (CheckpointFolder(folder / name, **parts) for name in ("train", "best"))
    step = None if isinstance(choice, str) else choice
    for source in {"newest": [train], "best": [best]}.get(str(choice), [train, best]):
        if source.find(step) is not None:
            return source, step
    if not (steps := sorted({*train.steps(), *best.steps()})):
        raise no_checkpoint(folder)
    raise UserError(
        f"{folder} has no checkpoint {choice!r}. Set train_eval.checkpoint to 'newest', or to one "
        f"of these steps: {', '.join(map(str, steps))}."
    )
