#!/usr/bin/env bash
# Makes .venv from the pinned versions in requirements/. Safe to repeat, and quick then.
#   scripts/setup.sh [carla] [control] [cuda] [dev] [logs] [maniskill] [onnx] [wandb]
# `cuda` is added where there is an NVIDIA card, unless CUDA_VISIBLE_DEVICES is empty or -1.
# PYTHON chooses the interpreter, which must be 3.11 or 3.12.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() { echo "Error: $1" >&2; exit "${2:-1}"; }

wanted=(requirements/base.txt)
for extra in "$@"; do
  if [[ $extra == base || ! -f requirements/$extra.in ]]; then
    known=$(cd requirements && ls -- *.in | sed 's/\.in$//' | grep -vx base | xargs)
    fail "there is no extra named '$extra'. The extras are: $known." 2
  fi
  [[ $extra == maniskill ]] || wanted+=("requirements/$extra.txt")
done

has_gpu() {
  [[ $(uname) == Linux && ! ${CUDA_VISIBLE_DEVICES-0} =~ ^(-1)?$ &&
    $(nvidia-smi --list-gpus 2>/dev/null) == *"GPU "[0-9]* ]]
}

# Once installed it stays, so that a cluster's login node does not undo it.
if [[ " $* " != *" cuda "* ]] && { [[ -f .venv/installed-cuda.txt ]] || has_gpu; }; then
  [[ -f .venv/installed-cuda.txt ]] ||
    echo "Found an NVIDIA card, so adding CUDA, a few GB. To go without: CUDA_VISIBLE_DEVICES= $0"
  wanted+=(requirements/cuda.txt)
fi

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.11 python3.12; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
    [[ $candidate != "${PYTHON:-}" ]] || break
  done
  fail "Python 3.11 or 3.12 is needed. Install one, or name it: PYTHON=/path/to/python $0" 2
}

# Installs Debian packages where that needs no password, and otherwise names them.
install_system() {
  local as_root=()
  if [[ $(id -u) != 0 ]]; then as_root=(sudo -n); fi
  if command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; then
    echo "Installing system packages: $*"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
  else
    fail "system packages are missing. On Debian or Ubuntu, run: sudo apt-get install $*"
  fi
}

if [[ ! -x .venv/bin/uv ]] || ! .venv/bin/python -c '' 2>/dev/null; then
  python=$(find_python)
  "$python" -c 'import ensurepip' 2>/dev/null ||
    install_system "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
  "$python" -m venv --clear .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements/installer.txt
fi

# Each is a library and its Debian package. SUMO is linked against these, though it opens no window.
libraries=(libGL.so.1:libgl1 libX11.so.6:libx11-6 libXext.so.6:libxext6 libXrender.so.1:libxrender1 libatomic.so.1:libatomic1)
if [[ $(uname) == Linux ]]; then
  missing=()
  if [[ " $* " == *" control "* ]]; then  # MuJoCo draws through EGL, with Mesa where there is no card
    libraries+=(libEGL.so.1:libegl1 libEGL_mesa.so.0:libegl-mesa0)
    compgen -G '/usr/lib*/dri/swrast_dri.so' >/dev/null || compgen -G '/usr/lib/*/dri/swrast_dri.so' >/dev/null ||
      missing+=(libgl1-mesa-dri)
  fi
  for pair in "${libraries[@]}"; do
    .venv/bin/python -S -c "import ctypes; ctypes.CDLL('${pair%:*}')" 2>/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]} == 0)) || install_system "${missing[@]}"
fi

# Compiled bytecode makes every start, Ray's above all, several times faster.
install() { UV_COMPILE_BYTECODE=1 .venv/bin/uv pip install --quiet --python .venv/bin/python --no-deps "$@"; }

for file in "${wanted[@]}" setup.py; do
  stamp=.venv/installed-$(basename "$file")
  state="$PWD $(cksum <"$file")"
  [[ $(cat "$stamp" 2>/dev/null) != "$state" ]] || continue
  echo "Installing $file"
  if [[ $file == setup.py ]]; then install --editable .; else install --requirement "$file"; fi
  echo "$state" >"$stamp"
done

if [[ " $* " == *" maniskill "* ]]; then source scripts/setup_maniskill.sh; fi
