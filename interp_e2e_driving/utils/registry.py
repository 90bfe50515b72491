"""Finds agents, models and simulators by name, or as 'package.module:Name' in any package."""

import functools
import importlib
import importlib.metadata
import operator
import re
import sys
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from interp_e2e_driving.utils.errors import UserError, unknown_name

ENTRY_POINTS = "interp_e2e_driving.plugins"
Part = TypeVar("Part")


class Registry(UserDict[str, Any]):
    """The parts of one kind that have a short name. A module adds its own as it is imported."""

    def __init__(self, binding: str) -> None:
        """`binding` is the setting that chooses among them, for messages."""
        super().__init__()
        self.binding = binding

    def register(self, name: str) -> Callable[[Part], Part]:
        """A decorator that gives a class or a function its short name."""

        def decorate(part: Part) -> Part:
            self[name] = part
            return part

        return decorate

    def find(self, name: str) -> Any:
        """The part with this short name, or the one at 'package.module:Name'."""
        if name in self:
            return self[name]
        if ":" in name:
            return load(name, self.binding)
        error = unknown_name(self.binding, name, self)
        raise UserError(f"{error} One of your own is named as 'package.module:Name'.")

    def find_subclass(self, name: str, base: type) -> Any:
        """Such a part, which must be a subclass of `base` with all its methods."""
        part = self.find(name)
        if not (isinstance(part, type) and issubclass(part, base)):
            raise UserError(
                f"{self.binding} names {name!r}, which is no {base.__name__}. Make it a subclass "
                f"of {base.__module__}.{base.__name__}."
            )
        require(part, name)
        return part


def is_path(value: object) -> bool:
    """Whether it has the form 'package.module:Name'."""
    name = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
    return isinstance(value, str) and re.fullmatch(f"{name}:{name}", value) is not None


def load(path: str, binding: str) -> Any:
    """The class or function at 'package.module:Name', which the setting `binding` has named."""
    if not is_path(path):
        raise UserError(f"{binding} must have the form 'package.module:Name', not {path!r}.")
    module, _, name = path.partition(":")
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"{binding} names {path!r}, which needs the module {error.name!r}. Install its "
            "package, or put its folder on PYTHONPATH."
        ) from error
    except Exception as error:
        raise UserError(
            f"{binding} names {path!r}, and importing {module} raised {type(error).__name__}: "
            f"{error}. Correct that module."
        ) from error
    try:
        part = operator.attrgetter(name)(found)
    except AttributeError:
        raise UserError(
            f"{binding} names {path!r}, but {module} has no {name}. Check the spelling."
        ) from None
    if not callable(part):
        raise UserError(f"{binding} names {path!r}, which is not a class or a function.")
    return part


def require(part: Any, name: str, members: Iterable[str] = ()) -> None:
    """Refuses a class or an object that lacks one of `members`, or has an abstract method left."""
    missing = {member for member in members if not hasattr(part, member)}
    if missing := missing | set(getattr(part, "__abstractmethods__", ())):
        raise UserError(
            f"The plug-in {name!r} lacks {', '.join(sorted(missing))}. Add what it lacks; "
            "docs/extending.md has complete examples."
        )


def construct(make: Callable[..., Part], name: str, /, *args: Any, **kwargs: Any) -> Part:
    """Calls a class. One that lacks a method or does not take these arguments is refused."""
    require(make, name)
    try:
        return make(*args, **kwargs)
    except TypeError as error:
        if "argument" not in str(error):
            raise
        raise UserError(
            f"The plug-in {name!r} cannot be built: {str(error).splitlines()[0]}. Correct its "
            "constructor, or its bindings."
        ) from None


def origins(parts: Mapping[str, Any]) -> dict[str, str]:
    """For each of these that is not this project's own: the package or folder that it is from."""
    found = {}
    for name, part in parts.items():
        package = getattr(part, "__module__", __name__).partition(".")[0]
        if package in ("interp_e2e_driving", "perception_driving"):
            continue
        if names := importlib.metadata.packages_distributions().get(package):
            found[name] = f"the package {names[0]}=={importlib.metadata.version(names[0])}"
        elif file := getattr(sys.modules.get(part.__module__), "__file__", None):
            found[name] = f"the file {Path(file).resolve()}"
    return found


@functools.cache
def load_installed() -> None:
    """Imports the modules that installed packages offer as plug-ins, such as perception's."""
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        try:
            entry.load()
        except ImportError as error:
            raise UserError(
                f"The installed plug-in {entry.value!r} cannot be imported: {error}. Install "
                "what it needs, or uninstall it."
            ) from error
