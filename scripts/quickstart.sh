#!/usr/bin/env bash
# Sets up if needed, then trains quickstart.gin. Flags go to train_eval.py.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/python" "$root/train_eval.py" --gin_file="$root/gin_configs/quickstart.gin" "$@"
