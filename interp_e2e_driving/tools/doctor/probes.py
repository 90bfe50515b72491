"""Tries one library. Run by path, also under a simulator's own interpreter.

Arguments: a file for the answer as JSON, a function of this module, and its arguments.
"""

import contextlib
import ctypes
import importlib
import importlib.metadata
import importlib.util
import json
import struct
import sys
from pathlib import Path
from typing import Any

_NO_VERSION = "(no version)"
_VULKAN_KINDS = ("other", "integrated GPU", "discrete GPU", "virtual GPU", "software")


def tensorflow() -> dict[str, Any]:
    """Multiplies and convolves on every device. On a GPU, only the latter loads cuDNN."""
    importlib.import_module("interp_e2e_driving")  # selects Keras 2
    import tensorflow as tf

    importlib.import_module("tf_agents")
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    for device in tf.config.list_logical_devices():
        with tf.device(device.name):
            if float(tf.reduce_sum(tf.ones([8, 8]) @ tf.ones([8, 8]))) != 8**3:
                raise ArithmeticError(f"{device.name} gave a wrong product")
            image, kernel = tf.ones([1, 8, 8, 8]), tf.ones([3, 3, 8, 8])
            try:
                total = float(tf.reduce_sum(tf.nn.conv2d(image, kernel, 1, "VALID")))
            except tf.errors.OpError as error:
                raise RuntimeError(f"{device.name} cannot convolve: {error.message}") from None
            if total != 6 * 6 * 8 * 72:
                raise ArithmeticError(f"{device.name} gave a wrong convolution")
    details = map(tf.config.experimental.get_device_details, gpus)
    return {"version": tf.__version__, "gpus": [d.get("device_name", "a GPU") for d in details]}


def simulator(name: str, package: str) -> dict[str, Any]:
    """Builds one of our environments as a worker does, and takes a step."""
    from interp_e2e_driving.environments.factory import make_env
    from interp_e2e_driving.environments.recipe import EnvRecipe

    with contextlib.closing(make_env(EnvRecipe(f"interp_e2e_driving.environments:{name}"))) as env:
        env.reset(seed=0)
        env.step(env.action_space.sample())
    return {"version": importlib.metadata.version(package)}


def control() -> dict[str, Any]:
    """Steps a task of DeepMind Control, and tries to draw it."""
    from dm_control import suite

    env = suite.load("cartpole", "balance")
    env.reset()
    env.step([0.0])
    try:
        env.physics.render(16, 16)
        fault = None
    except Exception as error:
        fault = (str(error).strip() or type(error).__name__).splitlines()[0]
    return {"version": _version("dm_control"), "cannot_draw": fault}


def distributions(*names: str) -> dict[str, Any]:
    """Which of these pip has installed."""
    return {"found": [name for name in names if _version(name) != _NO_VERSION]}


def imports(module: str) -> dict[str, Any]:
    loaded = importlib.import_module(module)
    if loaded.__file__ is None:  # just a folder of that name
        raise ModuleNotFoundError(f"No module named {module!r}", name=module)
    return {"version": _version(module)}


def installed(*modules: str) -> dict[str, Any]:
    """The versions of those that are there. None is imported."""
    specs = {name: importlib.util.find_spec(name) for name in modules}
    found = {name: _version(name) for name, spec in specs.items() if spec and spec.origin}
    return {"versions": found, "python": list(sys.version_info[:2])}


def carla_server(host: str, port: str) -> dict[str, Any]:
    import carla

    client = carla.Client(host, int(port), 1)
    client.set_timeout(5.0)
    return {"client": client.get_client_version(), "server": client.get_server_version()}


def vulkan() -> dict[str, Any]:
    """Asks Vulkan's loader for its devices. With no driver there are none."""
    loader = ctypes.CDLL("libvulkan.so.1")
    request = ctypes.create_string_buffer(struct.pack("i", 1), 64)  # an empty VkInstanceCreateInfo
    instance, count = ctypes.c_void_p(), ctypes.c_uint32()
    if loader.vkCreateInstance(request, None, ctypes.byref(instance)) != 0:
        return {"devices": []}
    loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), None)
    handles = (ctypes.c_void_p * count.value)()
    loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles)
    devices = []
    for handle in handles:
        properties = ctypes.create_string_buffer(4096)  # room for a VkPhysicalDeviceProperties
        loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), properties)
        api, _, _, _, kind, name = struct.unpack_from("5I256s", properties.raw)
        name = name.partition(b"\0")[0].decode(errors="replace")
        devices.append(f"{name} ({_VULKAN_KINDS[kind]}, Vulkan {api >> 22}.{api >> 12 & 1023})")
    return {"devices": devices}


def _version(module: str) -> str:
    try:
        return importlib.metadata.version(module)
    except importlib.metadata.PackageNotFoundError:
        return _NO_VERSION


def main() -> None:
    answer, name, *arguments = sys.argv[1:]
    here = Path(__file__).resolve()
    sys.path = [folder for folder in sys.path if Path(folder).resolve() != here.parent]
    try:
        result = globals()[name](*arguments)
    except Exception as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        cause = (str(error).strip() or type(error).__name__).splitlines()
        result = {"error": " ".join(cause[:1] + cause[1:][-1:]), "missing": missing}
    Path(answer).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
