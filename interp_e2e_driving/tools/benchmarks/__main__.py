"""Measures one part of the product, prints the figures and saves them as JSON."""

import argparse
import ast
import importlib.util
import json
import pkgutil
import platform
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.pinning import usable_cores
from interp_e2e_driving.utils.registry import Registry

# A benchmark is a module with a docstring, `add_arguments(parser)` and `run(args)`. Other packages
# offer theirs in this group, so that listing them imports none.
ENTRY_POINTS = "interp_e2e_driving.benchmarks"


def benchmarks() -> Registry:
    """Their modules' names, by their own."""
    found = Registry("benchmark")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name not in ("__main__", "watching"):
            found[module.name] = f"{__package__}.{module.name}"
    found |= {each.name: each.module for each in entry_points(group=ENTRY_POINTS)}
    return found


def _about(module: str) -> str:
    spec: Any = importlib.util.find_spec(module)
    source = spec.loader.get_source(module) if spec else '"Its module is missing."'
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


def main(argv: Sequence[str] | None = None) -> int:
    modules = benchmarks()
    parser = argparse.ArgumentParser(
        "train-eval-benchmark",
        description=__doc__,
        epilog="\n".join(f"  {name:<10} {_about(module)}" for name, module in modules.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("benchmark", choices=modules)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="see BENCHMARK --help")
    chosen = parser.parse_args(argv)
    return console.run_command(lambda: _run(chosen.benchmark, modules, chosen.flags))


def _run(name: str, modules: Registry, flags: Sequence[str]) -> None:
    module = console.import_quietly(modules[name])  # only this one, since some load TensorFlow
    parser = argparse.ArgumentParser(f"train-eval-benchmark {name}", description=module.__doc__)
    module.add_arguments(parser)
    parser.add_argument("--json", type=Path, default=Path("logs", "benchmarks", f"{name}.json"))
    args = parser.parse_args(flags)
    machine = {"platform": platform.platform(), "cores": usable_cores()}
    text = json.dumps({"benchmark": name, **machine, **module.run(args)}, indent=2)
    print(text)
    try:
        args.json.parent.mkdir(parents=True, exist_ok=True)
        args.json.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{args.json} cannot be written: {error.strerror}. Use --json.") from None


if __name__ == "__main__":
    sys.exit(main())
