"""Packaging. `scripts/setup.sh` installs the pinned versions in requirements/ instead."""

from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent


def requirements(name: str) -> list[str]:
    lines = (ROOT / "requirements" / f"{name}.in").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


setup(
    name="interp-e2e-driving",
    version="0.2.0",
    description="Latent world models of driving and robots",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=[
        *find_packages(include=["interp_e2e_driving*", "perception_driving*"]),
        "gin_configs",
    ],
    py_modules=["train_eval"],
    package_data={
        "gin_configs": ["*.gin", "*/*.gin"],
        "perception_driving.pretrained": ["*/model/*"],
        "interp_e2e_driving.environments.leaderboard": ["routes/*.xml"],
    },
    install_requires=requirements("base"),
    extras_require={
        name: requirements(name)
        for name in ("carla", "control", "cuda", "dev", "logs", "onnx", "wandb")
    },
    entry_points={
        "interp_e2e_driving.plugins": ["perception = perception_driving.plugin"],
        "interp_e2e_driving.benchmarks": [
            "perceiver = perception_driving.tools.perceiver_benchmark",
            "perceive = perception_driving.tools.perceive_benchmark",
            "sensors = perception_driving.tools.sensors_benchmark",
            "imagine = perception_driving.tools.imagine_benchmark",
            "real = perception_driving.tools.real_benchmark",
        ],
        "console_scripts": [
            "train-eval = train_eval:main",
            "train-eval-dataset = interp_e2e_driving.tools.dataset:main",
            "train-eval-import-log = interp_e2e_driving.tools.import_log:main",
            "train-eval-perceive = perception_driving.tools.perceive.__main__:main",
            "train-eval-pack = perception_driving.tools.pack:main",
            "train-eval-drive = interp_e2e_driving.tools.drive.__main__:main",
            "train-eval-convert = interp_e2e_driving.tools.convert:main",
            "train-eval-benchmark = interp_e2e_driving.tools.benchmarks.__main__:main",
            "train-eval-sweep = interp_e2e_driving.tools.sweeps.__main__:main",
            "train-eval-doctor = interp_e2e_driving.tools.doctor.__main__:main",
            "train-eval-conformance = interp_e2e_driving.tools.conformance.__main__:main",
        ],
    },
)
