"""A run's checkpoints: the newest ones, the best one, and the policy alone."""

import math
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents.job import Job
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import UserError

KEPT = 3


class Checkpoints:
    """`train/` is all that a run resumes from. Its notes hold the place of all else."""

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder, self._step = folder, job.step
        whole = {"agent": job.agent, "global_step": job.step}
        self._train = CheckpointFolder(folder / "train", KEPT, **whole)
        self._best = CheckpointFolder(folder / "best", **whole)
        self._policy = CheckpointFolder(
            folder / "policy", KEPT, policy=job.agent.policy, global_step=job.step
        )

    def restore(self) -> dict[str, Any] | None:
        """Loads the newest sound checkpoint. Returns its notes, or None in a new run."""
        return self._train.restore()

    def restore_chosen(self, choice: int | str) -> None:
        """Loads 'newest', 'best' or a step's."""
        step = None if isinstance(choice, str) else choice
        sources = {"newest": [self._train], "best": [self._best]}
        for source in sources.get(str(choice), [self._train, self._best]):
            if source.restore(step) is not None:
                return
        steps = sorted({*self._train.steps(), *self._best.steps()})
        if not steps:
            raise no_checkpoint(self._folder)
        raise UserError(
            f"{self._folder} has no checkpoint {choice!r}. Set train_eval.checkpoint to 'newest', "
            f"or to one of these steps: {', '.join(map(str, steps))}."
        )

    def save(self, notes: dict[str, Any]) -> None:
        self._train.save(int(self._step), notes)

    def save_if_best(self, score: float) -> None:
        best = self._best.notes() or {"score": -math.inf}
        if score >= best["score"]:  # never for an undefined score
            self._best.save(int(self._step), {"score": score})

    def save_policy(self) -> None:
        self._policy.save(int(self._step))


def no_checkpoint(folder: Path) -> UserError:
    return UserError(
        f"Evaluation needs a checkpoint, and {folder} has none. Train first, or name the folder "
        "of a run that has."
    )
