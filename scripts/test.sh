#!/usr/bin/env bash
# Sets up if needed, then runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/setup.sh dev carla
unset PYTHONDONTWRITEBYTECODE  # the tests start hundreds of processes, and each would compile anew
# Three processes keep two cores busy, since some tests mostly wait. `-n 0` runs them in one.
exec .venv/bin/python -m pytest -n 3 "$@"
