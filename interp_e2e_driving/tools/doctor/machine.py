"""The checks of Python, the processors, the disk and the optional services."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from interp_e2e_driving.tools.doctor.probing import BROKEN, OK, Finding, probe
from interp_e2e_driving.utils.cards import nvidia_gpus

_PYTHONS = ((3, 11), (3, 12))
_CUDNNS = ("nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
_LEAST_FREE_GB = 1.0  # the quickstart's folder takes about 0.4


def python(flags: argparse.Namespace) -> Finding:
    text = f"{sys.version.split()[0]} at {sys.executable}"
    if sys.version_info[:2] not in _PYTHONS:
        return Finding(BROKEN, text, "install Python 3.11 or 3.12, and run scripts/setup.sh")
    return Finding(OK, text)


def devices(flags: argparse.Namespace) -> Finding:
    if len(probe("distributions", *_CUDNNS)["found"]) > 1:
        text = "cuDNN for CUDA 13 and TensorFlow's for CUDA 12 have overwritten each other's files"
        return Finding(BROKEN, text, "scripts/setup.sh cuda maniskill, whose torch uses CUDA 12")
    found = probe("tensorflow")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    gpus = ", ".join(found["gpus"]) or "no GPU"
    text = f"TensorFlow {found['version']} computes on {cores} cores ({memory:.0f} GB) and {gpus}"
    if found["gpus"] or not (cards := nvidia_gpus()):
        return Finding(OK, text)
    hidden = "CUDA_VISIBLE_DEVICES" in os.environ
    fix = "check CUDA_VISIBLE_DEVICES, or else run " if hidden else ""
    return Finding(OK, f"{text}. It does not see the {cards[0]}", f"{fix}scripts/setup.sh cuda")


def disk(flags: argparse.Namespace) -> Finding:
    folder = Path(os.path.expanduser(flags.root_dir)).absolute()
    there = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    try:
        tempfile.TemporaryFile(dir=there).close()
    except OSError as error:
        text = f"{folder} cannot be written: {error.strerror}"
        return Finding(BROKEN, text, "give runs another --root_dir")
    free = shutil.disk_usage(there).free / 1e9
    text = f"{free:.1f} GB free for {folder}"
    if free < _LEAST_FREE_GB:
        return Finding(BROKEN, text, f"free {_LEAST_FREE_GB:g} GB, or give runs another --root_dir")
    return Finding(OK, text)


def ray(flags: argparse.Namespace) -> Finding:
    return Finding(OK, f"Ray {probe('imports', 'ray')['version']} loads")


def wandb(flags: argparse.Namespace) -> Finding:
    found = probe("imports", "wandb", variables={"WANDB_ERROR_REPORTING": "false"})
    return Finding(OK, f"wandb {found['version']} loads. Online runs also need `wandb login`")
