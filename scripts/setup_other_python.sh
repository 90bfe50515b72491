#!/usr/bin/env bash
# Makes .venv-other: Python 3.10 with NumPy 1.26, as simulators with their own interpreter have.
# The tests run workers in it. Safe to repeat, and quick then. Prints the interpreter's path.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=.venv-other
uv=.venv/bin/uv
packages=(numpy==1.26.4 gymnasium==1.2.0 zstandard==0.23.0)

is_python_310() {
  "$1" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 10))' 2>/dev/null
}

find_python() {
  local candidate
  for candidate in python3.10 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.10*/bin/python \
    "$venv-base/bin/python"; do
    if is_python_310 "$candidate"; then
      "$candidate" -c 'import sys; print(sys.executable)'
      return
    fi
  done
  if [[ -z "${UV_OFFLINE:-}" ]] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/$venv-base" --override-channels \
      --channel conda-forge python=3.10 >&2
    echo "$venv-base/bin/python"
    return
  fi
  echo "Found no Python 3.10. Install one (pyenv install 3.10), or micromamba." >&2
  return 1
}

if [[ "$(cat "$venv/packages" 2>/dev/null)" != "${packages[*]}" ]] ||
  ! is_python_310 "$venv/bin/python"; then
  [[ -x $uv ]] || { echo "Run scripts/setup.sh first." >&2; exit 1; }
  python=$(find_python)
  rm -rf "$venv"
  $uv venv --quiet --python "$python" "$venv"
  $uv pip install --quiet --compile-bytecode --python "$venv/bin/python" "${packages[@]}"
  echo "${packages[*]}" >"$venv/packages"
fi
echo "$PWD/$venv/bin/python"
