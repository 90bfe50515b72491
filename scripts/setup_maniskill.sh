# The part of setup.sh that installs ManiSkill, a torch that suits the machine, and Vulkan.
# shellcheck shell=bash

with_cuda() { [[ $(uname) == Linux && " ${wanted[*]} " == *" requirements/cuda.txt "* ]]; }
add() { .venv/bin/uv pip install --quiet --python .venv/bin/python "$@"; }

# A torch for CUDA 13 has put its own cuDNN, NCCL and NVSHMEM over the files of TensorFlow's.
cuda_13() { compgen -G '.venv/lib/python*/site-packages/nvidia_*_cu13-*.dist-info'; }
remove_cuda_13() {
  local folder name
  for folder in $(cuda_13); do
    name=$(basename "$folder")
    name=${name%_cu13-*}
    .venv/bin/uv pip uninstall --quiet --python .venv/bin/python "${name}_cu13" "${name}_cu12"
  done
}

install_torch() {
  local pin wheels
  if with_cuda; then
    remove_cuda_13
    add --no-deps --requirement requirements/maniskill-cuda.txt
    return
  fi
  pin=$(<requirements/maniskill.torch)
  if [[ $(uname) != Linux ]]; then
    add --constraint requirements/maniskill.txt --reinstall-package torch "$pin"
    return
  fi
  # The default build brings several GB of CUDA. pip may have been told where a CPU build lies.
  wheels=$(mktemp -d .venv/wheels.XXXXXX)
  if .venv/bin/python -m pip download --quiet --no-deps --dest "$wheels" "$pin+cpu" &>/dev/null; then
    add --no-deps "$wheels"/*.whl
  else
    add --no-deps --torch-backend cpu "$pin" || {
      rm -r "$wheels"
      fail "a CPU build of $pin could not be fetched. Put its wheel in a folder, and name that in PIP_FIND_LINKS."
    }
  fi
  rm -r "$wheels"
}

# Mesa's software driver. Debian 12's own is too old, so conda-forge's comes first.
install_vulkan() {
  local conda
  if has_gpu || [[ $(uname) != Linux || -n ${VK_ICD_FILENAMES:-}${VK_DRIVER_FILES:-} ]] ||
    compgen -G '.venv/vulkan/share/vulkan/icd.d/lvp_icd*.json' >/dev/null; then
    return
  fi
  if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    rm -rf .venv/vulkan
    "$conda" create --yes --quiet --prefix "$PWD/.venv/vulkan" --override-channels \
      --channel conda-forge 'mesa-lavapipe=26.2' >/dev/null ||
      fail "$conda could not install mesa-lavapipe from conda-forge."
  elif ! compgen -G '/usr/share/vulkan/icd.d/*.json' >/dev/null; then
    install_system mesa-vulkan-drivers libvulkan1
  fi
}

# Building a task tests the whole install. It also compiles the modules that are really used,
# which is far quicker than compiling all of torch.
try_a_task() {
  env -u PYTHONDONTWRITEBYTECODE .venv/bin/python - <<'PYTHON'
import sys

import gymnasium

from interp_e2e_driving.utils.errors import UserError

try:
    gymnasium.make("interp_e2e_driving.environments:maniskill-v0", rgb=False).reset()
except UserError as error:
    sys.exit(f"Error: {error}")
PYTHON
}

stamp=.venv/installed-maniskill
state="$PWD $(cat requirements/maniskill.{txt,torch} | cksum) cpu"
if with_cuda; then state="${state% cpu} $(cksum <requirements/maniskill-cuda.txt)"; fi
if [[ $(cat "$stamp" 2>/dev/null) != "$state" ]] || { with_cuda && cuda_13 >/dev/null; }; then
  echo "Installing requirements/maniskill.txt, torch and a Vulkan driver"
  install_vulkan &
  vulkan=$!
  add --no-deps --requirement requirements/maniskill.txt
  install_torch
  wait "$vulkan"
  try_a_task
  echo "$state" >"$stamp"
fi
# The library lies in the home folder, so no stamp can vouch for it. CPU physics works without.
if with_cuda && ! compgen -G "$HOME/.sapien/physx/*/libPhysXGpu_64.so" >/dev/null; then
  .venv/bin/python -m interp_e2e_driving.environments.maniskill.physx || true
fi
