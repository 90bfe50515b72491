"""Lists a release's imports, bindings and flags.

Run as a script in a release's checkout, with that as PYTHONPATH, this prints the listing:
`python tests/releases/names.py > tests/releases/VERSION.json`. Never change a listing.
"""

import argparse
import ast
import contextlib
import functools
import importlib
import inspect
import io
import json
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

PACKAGES = ("interp_e2e_driving", "perception_driving")
_COMMANDS = (
    *("train_eval", "interp_e2e_driving.datasets", "interp_e2e_driving.doctor"),
    *("perception_driving.sweeps", "perception_driving.reports"),
)
# Plain words in the manual that are no mention of the function or the class of that name.
_ONLY_WORDS = {"Simulators", "Source", "Feed", "Frame", "Frames", "World", "Town", "Policy"}
_NAMESAKES = {  # of an observation, a file or another class that the manual does mention
    *("latent_sac_agent:Readout", "labels:pixor_state", "rules:action_space"),
    *("gin_files:operative_config", "page:Content", "checking:train_eval"),
}
# What the manual describes without spelling it out.
_DESCRIBED = {"perception_driving.utils.pixor", "interp_e2e_driving.training.job"}
_NAMED_BY_THE_INTERFACE = """
FilterObservationWrapper gif_summary_v2 LatentSACAgent PerceptionAgent LatentModel Perception
StateBasedHeuristicActorNetwork
"""


def arguments_of(function):
    """Each as `name` or `name=default`, with Python's stars. `?` is a default but no literal."""
    words = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        words.append(stars + p.name + ("" if p.default is p.empty else f"={_literal(p.default)}"))
    return words


def parser_of(command):
    """The parser that answers `python -m COMMAND --help`. The command runs no further."""
    module, *words = command.split()
    with (
        mock.patch.object(sys, "argv", [module, *words, "--help"]),
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    return print_help.call_args.args[0]


def parsed(parser, words):
    return {name: str(value) for name, value in vars(parser.parse_args(words)).items()}


def listed_bindings():
    """Each binding's default, as --list_bindings prints it."""
    import train_eval

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert train_eval.main(["--list_bindings"]) == 0
    return dict(re.findall(r"^([\w.]+) = (.*?)(?:  # .*)?$", printed.getvalue(), re.MULTILINE))


def _literal(value):
    try:
        return repr(ast.literal_eval(repr(value)))
    except (ValueError, SyntaxError):
        return "?"


def _defined_in(path):
    names = []
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            names += [n.id for n in ast.walk(target) if isinstance(n, ast.Name)]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _documented_words():
    pages = "\n".join(page.read_text() for page in [Path("README.md"), *Path("docs").glob("*.md")])
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", pages, re.DOTALL))
    names = re.findall(r"\b(?:[A-Z]\w+|[a-z]+_\w+)", code)
    return {*names, *_NAMED_BY_THE_INTERFACE.split()} - _ONLY_WORDS


def _promise(name, value):
    """The signature of a function, or of a class and its methods. None for a constant."""
    ours = getattr(value, "__module__", "").startswith((*PACKAGES, "train_eval"))
    if not (ours and (inspect.isclass(value) or inspect.isfunction(value))):
        return {name: None}
    callable_class = inspect.isclass(value) and not getattr(value, "_is_protocol", False)
    takes = inspect.isfunction(value) or (callable_class and not issubclass(value, Exception))
    found = {name: arguments_of(value) if takes else None}
    for base in value.__mro__ if inspect.isclass(value) else ():
        for key in vars(base) if base.__module__.startswith(PACKAGES) else ():
            member = getattr(value, key)
            if not key.startswith("_") and (inspect.isfunction(member) or inspect.ismethod(member)):
                found[f"{name}.{key}"] = arguments_of(member)
            elif not key.startswith("_") and isinstance(
                member, property | functools.cached_property
            ):
                found[f"{name}.{key}"] = None
    return found


def _imports():
    paths = [path for package in PACKAGES for path in sorted(Path(package).rglob("*.py"))]
    modules = {
        ".".join(path.with_suffix("").parts).removesuffix(".__init__"): path for path in paths
    }
    documented, promised, others = _documented_words(), {}, {}
    for name, path in modules.items():
        module = importlib.import_module(name)
        public = [*getattr(module, "__all__", ()), *_defined_in(path)]
        whole = hasattr(module, "__all__") or name in _DESCRIBED
        others[name] = []
        for key in public:
            named = key in documented and f"{path.stem}:{key}" not in _NAMESAKES
            if whole or named or (key == "main" and name.endswith("__main__")):
                promised |= _promise(f"{name}:{key}", getattr(module, key))
            else:
                others[name].append(key)
    return promised | _promise("train_eval:main", __import__("train_eval").main), others


def _examples(command):
    """Command lines: the shortest one, and one with each flag."""
    parser = parser_of(command)
    needed = ["a"] * sum(not a.option_strings and a.nargs != "*" for a in parser._actions)
    lines = {" ".join(needed): parsed(parser, needed)}
    for action in parser._actions:
        for flag in set(action.option_strings) - {"-h", "--help"}:
            usual = "a:1" if flag == "--carla_server" else "3"
            words = [f"{flag}={value}" for value in action.choices or [usual]]
            words = {0: [flag], "?": [flag, *words]}.get(action.nargs, words)
            for line in ([*needed, word] for word in words):
                lines[" ".join(line)] = {action.dest: parsed(parser, line)[action.dest]}
    return lines


def _listing():
    import gin

    from perception_driving.benchmarks.__main__ import BENCHMARKS

    promised, others = _imports()
    commands = [*_COMMANDS, *(f"perception_driving.benchmarks {name}" for name in BENCHMARKS)]
    bindings = listed_bindings()
    selectors = [name for name, _ in gin.config._REGISTRY.items() if name.startswith(PACKAGES)]
    gin_files = sorted(
        str(p.relative_to("gin_configs")) for p in Path("gin_configs").rglob("*.gin")
    )
    return {
        "promised": promised,
        "modules": others,
        "bindings": bindings,
        "selectors": {selector.rpartition(".")[2]: selector for selector in sorted(selectors)},
        "gin": {"files": gin_files},
        "commands": {command: _examples(command) for command in commands},
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # libraries print as they load
        listing = _listing()
    parts = [
        f'"{part}": {{\n' + ",\n".join(json.dumps({k: v})[1:-1] for k, v in rows.items()) + "\n}"
        for part, rows in listing.items()
    ]
    print("{\n" + ",\n".join(parts) + "\n}")
