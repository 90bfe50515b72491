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
    """Reads, sets and deletes each name in the first of its new modules that has it."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # what a star import takes
            return [name for name in dir(self) if not name.startswith("_")]
        if name.startswith("__") or not hasattr(*self._home(name)):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(*self._home(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, _Alias):
            super().__setattr__(name, value)
        else:
            setattr(*self._home(name), value)

    def __delattr__(self, name: str) -> None:
        module, new_name = self._home(name)
        delattr(module, new_name)
        self.__dict__.setdefault("_deleted", {})[name] = module, new_name  # for mock.patch

    def __dir__(self) -> list[str]:
        modules, renamed = self._state()
        names = {name for module in modules for name in dir(module)}
        return [*names | {old for old, new in renamed.items() if new in names}]

    def _state(self) -> tuple[list[ModuleType], Mapping[str, str]]:
        assert self.__spec__ is not None
        homes, renamed = self.__spec__.loader_state
        return [importlib.import_module(home) for home in homes], renamed

    def _home(self, name: str) -> tuple[ModuleType, str]:
        modules, renamed = self._state()
        places = [(module, key) for key in (renamed.get(name, name), name) for module in modules]
        otherwise = self.__dict__.get("_deleted", {}).get(name, places[0])
        return next((place for place in places if hasattr(*place)), otherwise)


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
        holds_others = any(old.startswith(f"{name}.") for old in self._moved)
        is_package = holds_others or any(map(_is_package, homes))
        state = homes, self._renamed
        return ModuleSpec(name, self, origin=name, loader_state=state, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Alias(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        for home in self._homes(module.__name__):  # for what they register with gin
            importlib.import_module(home)

    def get_code(self, name: str) -> CodeType:
        """What `python -m` runs."""
        home = self._homes(name)[0]
        run = f"import runpy; runpy.run_module({home!r}, run_name='__main__', alter_sys=True)"
        return compile(run, name, "exec")

    def _homes(self, name: str) -> list[str]:
        if name in self._moved:
            return self._moved[name].split()
        package, _, last = name.rpartition(".")
        for home in self._homes(package) if package else ():
            if _is_package(home) and importlib.util.find_spec(f"{home}.{last}"):
                return [f"{home}.{last}"]
        return []


def _is_package(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.submodule_search_locations is not None
