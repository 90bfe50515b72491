"""Brings the files and packages that a request names to a machine that lacks them."""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import re
import site
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, Literal

from interp_e2e_driving.collection.messages import Message

Kind = Literal["file", "folder", "package"]
Files = dict[str, bytes]  # by their paths below the folder that holds them

_MAX_BYTES: dict[Kind, int] = {"file": 256_000_000, "folder": 1_000_000_000, "package": 32_000_000}
_NAMES_A_MODULE = re.compile(r"([^\W\d]\w*)(\.\w+)*:[^\W\d]")  # 'package.module:Name', 'module:id'
_PROGRAM_STARTS = (b"#!", b"\x7fELF")  # an interpreter or a launcher works only where it is
_ON_EVERY_NODE = ("interp_e2e_driving", "perception_driving", "gin_configs", "train_eval")
_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


@dataclass(frozen=True)
class Parcel:
    kind: Kind
    name: str  # the path as the settings give it, or the package's name
    digests: dict[str, str]  # of each file
    content: Any  # a handle to the files, which are fetched only where they are lacking


class Packer:
    """The trainer's side. It reads each file once, so a replaced worker gets what the first got."""

    def __init__(self, store: Callable[[Files], Any]) -> None:
        self._store = store
        self._packed: dict[tuple, Parcel | None] = {}
        self._maps: dict[str, list[Path]] = {}

    def parcels_for(self, request: Message) -> list[Parcel]:
        values = list(_values_in(request))
        texts = {value for value in values if isinstance(value, str)}
        modules = {found[1] for text in texts if (found := _NAMES_A_MODULE.match(text))}
        if request["call"] == "start":
            modules |= _own_modules()  # a plug-in may import its neighbours
            if request["recipe"]["python"] is not None:  # it has its own libraries
                modules = {name for name in modules if not _is_installed(_spec_of(name))}
        parcels = [self._parcel("file", text, _data_file(text)) for text in texts]
        for name in modules.difference(_ON_EVERY_NODE):
            parcels.append(self._parcel("package", name, _package_files(name)))
        for task in values:
            if isinstance(task, dict) and task.get("routes") and task.get("maps"):
                parcels += self._maps_of(task)
        return [parcel for parcel in parcels if parcel is not None]

    def _maps_of(self, task: Mapping[str, Any]) -> Iterator[Parcel | None]:
        """Of the `maps` folders, only the towns that the routes lie in."""
        asked = {name: task.get(name) for name in ("routes", "maps", "only_routes")}
        if repr(asked) not in self._maps:
            self._maps[repr(asked)] = _maps_of_routes(asked)
        for folder in task["maps"]:
            place = Path(folder).expanduser().absolute()
            paths = {path.name: path for path in self._maps[repr(asked)] if path.parent == place}
            yield self._parcel("folder", folder, paths.items(), *sorted(paths))

    def _parcel(
        self, kind: Kind, name: str, paths: Iterable[tuple[str, Path]], *variant: str
    ) -> Parcel | None:
        key = (kind, name, *variant)
        if key not in self._packed:
            files = _read(paths, _MAX_BYTES[kind])
            digests = {inner: _digest(content) for inner, content in files.items()}
            self._packed[key] = Parcel(kind, name, digests, self._store(files)) if files else None
        return self._packed[key]


class Unpacker:
    """A worker's side. Packages go into `modules`, which comes last on the import path."""

    def __init__(self, fetch: Callable[[Any], Files], for_other_python: bool) -> None:
        self._fetch, self._for_other_python = fetch, for_other_python
        self._scratch = tempfile.TemporaryDirectory(prefix="train-eval-")
        self.modules = Path(self._scratch.name, "modules")
        self.modules.mkdir()

    def unpack(self, request: Message, parcels: Iterable[Parcel]) -> Message:
        """The request, with the paths of copies in place of those that this machine lacks."""
        moved = {}
        for parcel in parcels:
            if parcel.kind != "package":
                moved[parcel.name] = self._place_of(parcel)
            elif self._for_other_python or _spec_of(parcel.name) is None:
                self._write(parcel, self.modules)
                importlib.invalidate_caches()
        return _with_texts(request, moved)

    def close(self) -> None:
        self._scratch.cleanup()

    def _place_of(self, parcel: Parcel) -> str:
        own = Path(parcel.name).expanduser()
        if _holds(own.parent if parcel.kind == "file" else own, parcel):
            return parcel.name
        # The same content gets the same path, so that a setting does not seem to have changed.
        folder = Path(self._scratch.name, _digest(repr(parcel.digests).encode()))
        self._write(parcel, folder)
        return str(folder / own.name if parcel.kind == "file" else folder)

    def _write(self, parcel: Parcel, folder: Path) -> None:
        if not all((folder / inner).exists() for inner in parcel.digests):
            for inner, content in self._fetch(parcel.content).items():
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                (folder / inner).write_bytes(content)


def _values_in(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values_in(inner)


def _with_texts(value: Any, texts: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(inner, texts) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, texts) for inner in value]
    return texts.get(value, value) if isinstance(value, str) else value


def _data_file(text: str) -> Iterator[tuple[str, Path]]:
    """A bare word, such as 'camera', is no path, even if a file happens to have that name."""
    path = os.path.expanduser(text)
    if ("/" in text or "." in text) and os.path.isfile(path):
        with open(path, "rb") as file:
            if not file.read(4).startswith(_PROGRAM_STARTS):
                yield os.path.basename(path), Path(path)


def _maps_of_routes(asked: Mapping[str, Any]) -> list[Path]:
    # Imported here, as only the driving task needs them.
    from interp_e2e_driving.environments.driving.settings import DrivingSettings
    from interp_e2e_driving.environments.leaderboard import route_sets

    if asked["routes"] == route_sets.RANDOM:
        return []
    settings = DrivingSettings.from_mapping(asked)
    towns = {route_sets.find_map(route, settings) for route in route_sets.chosen_routes(settings)}
    return [Path(town) for town in sorted(towns)]


def _spec_of(name: str) -> ModuleSpec | None:
    with contextlib.suppress(ValueError, AttributeError):  # a module that was made by hand
        return importlib.util.find_spec(name)
    return None


def _places_of(spec: ModuleSpec | None) -> list[str]:
    if spec is None or spec.submodule_search_locations is not None:
        return list(spec.submodule_search_locations or ()) if spec else []
    return [spec.origin] if spec.has_location and spec.origin else []


def _is_installed(spec: ModuleSpec | None) -> bool:
    return all(place.startswith(_INSTALLED) for place in _places_of(spec))


def _own_modules() -> set[str]:
    """Those that this process has imported from outside Python's and the environment's folders."""
    names = [name for name in list(sys.modules) if "." not in name and not name.startswith("__")]
    return {name for name in names if not _is_installed(_spec_of(name))}


def _package_files(name: str) -> Iterator[tuple[str, Path]]:
    for place in map(Path, _places_of(_spec_of(name))):
        if place.is_file():
            yield place.name, place
        for folder, inner, files in os.walk(place):
            inner[:] = [each for each in inner if not each.startswith((".", "__pycache__"))]
            for path in (Path(folder, each) for each in files if not each.startswith(".")):
                if path.is_file():
                    yield str(name / path.relative_to(place)), path


def _read(paths: Iterable[tuple[str, Path]], max_bytes: int) -> Files:
    """Nothing if they are too large or unreadable. The worker then says what it lacks."""
    chosen = {}
    try:
        for name, path in paths:
            chosen[name], max_bytes = path, max_bytes - path.stat().st_size
            if max_bytes < 0:
                return {}
        return {name: path.read_bytes() for name, path in chosen.items()}
    except OSError:
        return {}


def _holds(folder: Path, parcel: Parcel) -> bool:
    try:
        return all(_digest((folder / n).read_bytes()) == d for n, d in parcel.digests.items())
    except OSError:
        return False


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
