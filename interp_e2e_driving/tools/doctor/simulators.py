"""The checks of each simulator, and of Vulkan."""

import argparse
import os
import re
import sys

from interp_e2e_driving.tools.doctor.probing import ABSENT, BROKEN, OK, Finding, ProbeError, probe
from interp_e2e_driving.utils.cards import nvidia_gpus

_MANISKILL = "scripts/setup.sh maniskill"
# pip installs OmniGibson without torch.
_FOR_A_WORKER = ("numpy", "torch", "gymnasium", "zstandard")


def town(flags: argparse.Namespace) -> Finding:
    try:
        probe("imports", "libsumo")  # the town loads it in a child, which hides the cause
        version = probe("simulator", "town-v0", "libsumo")["version"]
    except ProbeError as error:
        if "shared object" in str(error):
            fix = "scripts/setup.sh, which installs the system's libraries or names them"
            return Finding(BROKEN, f"SUMO does not load: {error}", fix)
        raise
    return Finding(OK, f"the built-in town drives and renders, on SUMO {version}")


def carla(flags: argparse.Namespace) -> Finding:
    text = f"the client {probe('imports', 'carla')['version']} loads"
    if flags.carla_server is None:
        return Finding(OK, f"{text}. To try a server too, pass --carla_server=localhost:2000")
    host, port = flags.carla_server
    try:
        found = probe("carla_server", host, port)
    except ProbeError:
        fix = f"start one there: ./CarlaUE4.sh -RenderOffScreen -carla-rpc-port={port}"
        return Finding(BROKEN, f"{text}, but no server answers at {host}:{port}", fix)
    ours, theirs = (re.match(r"\d+\.\d+\.\d+", found[side]) for side in ("client", "server"))
    if ours and theirs and ours[0] != theirs[0]:
        fix = f"install carla=={theirs[0]}; docs/carla.md says how, if this Python has no wheel"
        return Finding(BROKEN, f"{text}, but the server is {found['server']}", fix)
    return Finding(OK, f"{text}, and the server {found['server']} answers at {host}:{port}")


def vulkan(flags: argparse.Namespace) -> Finding:
    try:
        devices = probe("vulkan")["devices"]
    except ProbeError as error:
        state = ABSENT if "shared object" in str(error) else BROKEN
        return Finding(state, f"Vulkan, which ManiSkill needs, does not load: {error}", _MANISKILL)
    if (cards := nvidia_gpus()) and not any("nvidia" in name.lower() for name in devices):
        fix = (
            "install libnvidia-gl-<driver version> (Ubuntu) or nvidia-vulkan-icd (Debian), or "
            "start the container with NVIDIA_DRIVER_CAPABILITIES=all"
        )
        return Finding(ABSENT, f"Vulkan has no driver for the {cards[0]}", fix)
    if not devices:
        return Finding(ABSENT, "Vulkan, which ManiSkill needs, has no driver", _MANISKILL)
    return Finding(OK, "; ".join(devices))


def maniskill(flags: argparse.Namespace) -> Finding:
    try:
        if not probe("installed", "mani_skill")["versions"]:
            return Finding(ABSENT, "the package mani_skill is not installed", _MANISKILL)
        version = probe("simulator", "maniskill-v0", "mani_skill")["version"]
    except ProbeError as error:
        fix = f"{_MANISKILL}, which also provides a Vulkan driver that is new enough"
        return Finding(BROKEN, f"ManiSkill fails: {error}", fix)
    return Finding(OK, f"ManiSkill {version} steps and renders")


def control(flags: argparse.Namespace) -> Finding:
    for package in ("dm_control", "shimmy"):
        if not probe("installed", package)["versions"]:
            raise ProbeError("", missing=package)
    headless = sys.platform == "linux" and not {"DISPLAY", "MUJOCO_GL"} & os.environ.keys()
    found = probe("control", variables={"MUJOCO_GL": "egl"} if headless else None)
    text = f"DeepMind Control {found['version']} steps"
    if found["cannot_draw"]:
        fix = "scripts/setup.sh control, which installs EGL and Mesa or names them"
        return Finding(BROKEN, f"{text}, but does not render: {found['cannot_draw']}", fix)
    return Finding(OK, f"{text} and renders")


def omnigibson(flags: argparse.Namespace) -> Finding:
    """It is never imported, since launching it accepts NVIDIA's licence."""
    python = os.path.expanduser(flags.omnigibson_python or sys.executable)
    prepare = "prepare its interpreter as docs/omnigibson.md says, and pass --omnigibson_python"
    try:
        found = probe("installed", "omnigibson", *_FOR_A_WORKER, python=python)
    except ProbeError as error:
        return Finding(BROKEN, f"its interpreter fails: {error}", prepare)
    versions = found["versions"]
    if "omnigibson" not in versions:
        return Finding(ABSENT, f"the package omnigibson is not installed for {python}", prepare)
    text = f"OmniGibson {versions['omnigibson']} is installed for {python}"
    if found["python"] < [3, 10]:
        return Finding(BROKEN, f"{text}, but a worker needs Python 3.10 or later", prepare)
    if missing := " ".join(name for name in _FOR_A_WORKER if name not in versions):
        fix = f"{python} -m pip install {missing} 'numpy<2'"
        return Finding(BROKEN, f"{text}, without {missing}", fix)
    if not nvidia_gpus():
        fix = "it needs an RTX GPU with NVIDIA's driver, here or on a Ray cluster's nodes"
        return Finding(BROKEN, f"{text}, but nvidia-smi finds no GPU", fix)
    return Finding(OK, f"{text}. It was not launched")
