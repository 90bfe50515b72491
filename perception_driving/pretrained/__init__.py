"""The models that come with the package. Each is a folder like a run's, with only its `model/`."""

from pathlib import Path

STREET = Path(__file__).with_name("street")
MOST_BYTES = 6_000_000  # of one, since git keeps every version
