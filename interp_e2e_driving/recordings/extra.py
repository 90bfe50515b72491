"""The libraries of the `logs` extra are imported only by the formats that need them."""

import contextlib
from collections.abc import Iterator

from interp_e2e_driving.utils.errors import UserError


@contextlib.contextmanager
def logs_extra(job: str) -> Iterator[None]:
    """Around an import: says how to install what is missing. `job` begins the sentence."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise UserError(
            f"{job} needs {package}, which is in the `logs` extra. Run `scripts/setup.sh logs`, "
            "or install this package with [logs]."
        ) from None
