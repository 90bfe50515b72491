"""Keeps the import paths of earlier releases working, from a table of where things have gone."""

import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any


class _Alias(ModuleType):
    """Reads and sets each name in the first of its new modules that has it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(*self._home(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, ModuleType):
            super().__setattr__(name, value)
        else:
            setattr(*self._home(name), value)

    def _home(self, name: str) -> tuple[ModuleType, str]:
        assert self.__spec__ is not None
        homes, renamed = self.__spec__.loader_state
        for home in () if name.startswith("__") and name != "__all__" else homes:
            if hasattr(module := importlib.import_module(home), renamed.get(name, name)):
                return module, renamed.get(name, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """`moved` gives the new homes of a module or package that `package` had, apart by spaces.

    `renamed` gives the new names of what those old modules held.
    """

    def __init__(self, package: str, moved: Mapping[str, str], renamed: Mapping[str, str]) -> None:
        self._moved = {f"{package}.{old}": homes for old, homes in moved.items()}
        self._renamed = renamed

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not (homes := self._homes(name)):
            return None
        is_package = not name.endswith(".__main__")  # so that what was inside it is looked up too
        return ModuleSpec(name, self, loader_state=(homes, self._renamed), is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Alias(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        for home in self._homes(module.__name__):  # for what they register with gin
            importlib.import_module(home)

    def get_code(self, name: str) -> CodeType:
        """What `python -m` runs."""
        run = f"import runpy; runpy.run_module({self._homes(name)[0]!r}, run_name='__main__')"
        return compile(run, name, "exec")

    def _homes(self, name: str) -> list[str]:
        if name in self._moved:
            return self._moved[name].split()
        package, _, last = name.rpartition(".")
        for home in self._moved.get(package, "").split():
            is_package = hasattr(importlib.import_module(home), "__path__")
            if is_package and importlib.util.find_spec(f"{home}.{last}"):
                return [f"{home}.{last}"]
        return []
