#!/usr/bin/env bash
# Writes each requirements/*.txt from its .in file. Pins that still fit are kept; --upgrade lifts them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../requirements"
compile() {
  ../.venv/bin/uv pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 \
    --override overrides.txt "$@"
}
compile base.in --output-file base.txt "$@"
for list in *.in; do
  name=${list%.in}
  [[ $name != base ]] || continue
  left_out=()
  [[ ! -f $name.excludes ]] || left_out=(--excludes "$name.excludes")
  compile "$list" --constraint base.txt "${left_out[@]}" --output-file "$name.txt" "$@"
done
# torch asks for exact versions of NVIDIA's libraries. It gets TensorFlow's, which are later ones.
compile maniskill.cuda-torch --constraint maniskill.txt --override <(grep '^nvidia-' cuda.txt) \
  --output-file maniskill-cuda.txt "$@"
