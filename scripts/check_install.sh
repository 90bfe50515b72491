#!/usr/bin/env bash
# Installs the committed project with plain pip, from a wheel and then from a git URL, into a new
# environment outside the checkout, and there runs smoke.gin, loads `street` and drives a route.
# It takes minutes.
set -euo pipefail
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv env
git clone --quiet "$project" source
env/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./source
rm -rf source

for origin in wheels/*.whl "git+file://$project"; do
  env/bin/pip uninstall --quiet --yes interp-e2e-driving 2>/dev/null
  env/bin/pip install --quiet "$origin"
  rm -rf logs
  env/bin/train-eval --gin_file=smoke.gin
  test -s logs/town-v0/smoke/report.html
  env/bin/python -c 'from perception_driving.inference import Perceiver; Perceiver.load("street")'
  env/bin/train-eval-drive --agent=expert --routes=riverside --out=logs/drive \
    --gin_param=load_town_env.only_routes=0
  echo "Works when installed from $origin"
done
