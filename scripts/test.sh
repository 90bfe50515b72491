#!/usr/bin/env bash
# Sets up if needed, then runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/setup.sh dev carla
exec .venv/bin/python -m pytest "$@"
