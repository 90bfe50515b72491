"""What one check has found."""

from dataclasses import dataclass

OK, ABSENT, BROKEN = "ok", "absent", "BROKEN"


@dataclass(frozen=True)
class Finding:
    state: str
    text: str
    fix: str = ""
