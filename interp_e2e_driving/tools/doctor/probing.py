"""Runs a probe in a process of its own, so that a library that crashes or hangs is a finding."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

OK, ABSENT, BROKEN = "ok", "absent", "BROKEN"
_PROBES = Path(__file__).with_name("probes.py")
_TIMEOUT_S = 300.0


@dataclass(frozen=True)
class Finding:
    state: str
    text: str
    fix: str = ""


class ProbeError(Exception):
    """`missing` names the module that could not be found, if that is the cause."""

    def __init__(self, cause: str, missing: str | None = None) -> None:
        super().__init__(cause)
        self.missing = missing


def probe(
    name: str,
    *arguments: str,
    python: str = sys.executable,
    variables: Mapping[str, str] | None = None,
    timeout_s: float = _TIMEOUT_S,
) -> dict[str, Any]:
    """The result of the function `name` in probes.py."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        answer = Path(scratch, "answer.json")
        try:
            status = subprocess.run(
                [python, str(_PROBES), str(answer), name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, **(variables or {})},
                timeout=timeout_s,
            ).returncode
        except subprocess.TimeoutExpired:
            raise ProbeError(f"it did not finish within {timeout_s:g} s") from None
        except OSError as error:
            raise ProbeError(f"{python} cannot be run: {error.strerror}") from None
        if not answer.exists():
            output.seek(0)
            last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            how = f"crashed with signal {-status}" if status < 0 else f"ended with status {status}"
            raise ProbeError(f"it {how}. {last}".strip())
        result = json.loads(answer.read_bytes())
    if "error" in result:
        raise ProbeError(result["error"], result["missing"])
    return result
