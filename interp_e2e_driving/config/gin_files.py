"""Reads gin files as people save them, and reports faults with their file and line."""

import codecs
import copy
import difflib
import importlib
import inspect
import logging
import tokenize
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gin
from gin import config_parser

import gin_configs
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.gin_text import read_bindings

BUNDLED = Path(gin_configs.__file__).parent
_LOG = logging.getLogger(__name__)

# gin has no public view of what is bound, what was used, and what can be bound.
_BOUND, _USED, _REGISTRY = gin.config._CONFIG, gin.config._OPERATIVE_CONFIG, gin.config._REGISTRY

Key = tuple[str, str, str]  # scope, configurable, parameter


def load(files: Sequence[str], bindings: Sequence[str] = ()) -> dict[Key, str]:
    """Applies the files in order, then the bindings. Returns where each of the user's stands."""
    places: dict[Key, str] = {}
    for name in files:
        _apply_file(find(name), (), places)
    for binding in bindings:
        _apply(binding.strip(), None, (), places)
    _check_references(places)
    return places


def find(name: str, beside: Path | None = None) -> Path:
    """The file as a path, or beside the file that includes it, or among the bundled ones."""
    path = Path(name).expanduser()
    inside = path.relative_to(BUNDLED.name) if path.parts[:1] == (BUNDLED.name,) else path
    candidates = [*([beside.parent / path] if beside else []), path, BUNDLED / inside]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    bundled = sorted(str(p.relative_to(BUNDLED)) for p in BUNDLED.rglob("*.gin"))
    origin = f", which {beside} includes," if beside else ""
    raise UserError(
        f"The gin file {name!r}{origin} was not found. Check its path, or use a bundled one: "
        f"{', '.join(bundled)}."
    )


def operative_config(**settled: object) -> str:
    """Every binding in force. `settled` holds values of `train_eval` that the run has chosen."""
    for (scope, selector), used in _USED.items():
        if not scope and selector.endswith(".train_eval"):
            used.update(settled)
    return gin.operative_config_str()


def changes(stored: Path, config: str) -> list[str]:
    """How `config` differs from a stored one, a line for each binding that both have."""
    try:
        before, now = read_bindings(_read(stored)), read_bindings(config)
    except (ValueError, UserError):  # nothing depends on that file
        return []
    changed = [name for name in now if before.get(name, now[name]) != now[name]]
    return [f"{name} was {before[name]!r} and is now {now[name]!r}." for name in changed]


def evaluation_overrides(name: str) -> dict[str, Any]:
    """What the scope `eval/` binds on a configurable. They then count as used."""
    overrides = gin.get_bindings(f"eval/{name}", inherit_scopes=False)
    if overrides:
        key = ("eval", _REGISTRY.get_match(name).selector)
        _USED.setdefault(key, {}).update(_BOUND[key])
    return overrides


def warn_of_unused(places: dict[Key, str], ignored: Sequence[str] = ()) -> None:
    """Names each of the user's bindings that this run has not read, or `train_eval` ignores."""
    for (scope, selector, parameter), place in places.items():
        scopes = [s for s, used in _USED if used == selector]
        read = any(not scope or s == scope for s in scopes)
        if not read or (selector.endswith(".train_eval") and parameter in ignored):
            name = f"{scope}/{selector.rsplit('.', 1)[-1]}.{parameter}".lstrip("/")
            _LOG.warning("%s (%s) has no effect on this run.", name, place)


def _check_references(places: dict[Key, str]) -> None:
    """Evaluates each `@Call()` and `%MACRO` now, when the binding at fault can still be named."""
    for (scope, selector, parameter), place in places.items():
        for reference in gin.config.iterate_references(_BOUND[scope, selector][parameter]):
            try:
                copy.deepcopy(reference)  # which is how gin evaluates one
            except TypeError as error:
                macro = reference.selector.endswith("macro")
                cause = (
                    f"%{'/'.join(reference.scopes)} is never defined"
                    if macro
                    else str(error).splitlines()[0]
                )
                raise UserError(f"{place}: {cause}. Bind what is missing.") from None


def _read(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"The gin file {path} cannot be read: {error.strerror}.") from None
    marked = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if marked else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    if "\0" in text:
        raise UserError(f"{path} is not a gin file: it is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _apply_file(path: Path, chain: tuple[Path, ...], places: dict[Key, str]) -> None:
    if path.resolve() in chain:
        raise UserError(f"{path} includes itself. Remove the include that closes the circle.")
    _apply(_read(path), path, (*chain, path.resolve()), places)


def _apply(text: str, path: Path | None, chain: tuple[Path, ...], places: dict[Key, str]) -> None:
    def place(line: int | None) -> str:
        return f"{path}, line {line}" if path else f"--gin_param={text}"

    try:
        statements = _parse(text)
    except SyntaxError as error:
        hint = _syntax_hint(error.text or "")
        cause = error.msg.splitlines()[-1].strip(" .")
        raise UserError(f"{place(error.lineno)}: {cause}. {hint}") from None
    except tokenize.TokenError as error:
        line = min(error.args[1][0], len(text.splitlines()))
        raise UserError(f"{place(line)}: a bracket or a quote was never closed.") from None
    except ValueError as error:  # a reference such as @Missing()
        raise UserError(f"{path or place(None)}: {' '.join(str(error).split())}") from None
    for statement in statements:
        where = place(statement.location.line_num)
        if isinstance(statement, config_parser.IncludeStatement):
            _apply_file(find(statement.filename, path), chain, places)
        elif isinstance(statement, config_parser.ImportStatement):
            _import(statement.module, where)
        elif isinstance(statement, config_parser.BindingStatement):
            key = _bind(statement, where)
            if key and not (path and BUNDLED in path.resolve().parents):
                places[key] = where


def _parse(text: str) -> list[Any]:
    try:
        return list(config_parser.ConfigParser(text, gin.config.ParserDelegate()))
    except IndentationError:  # tabs beside spaces; outside a block, indentation means nothing
        flush = "\n".join(line.lstrip() for line in text.split("\n"))
        return list(config_parser.ConfigParser(flush, gin.config.ParserDelegate()))


def _import(module: str, where: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UserError(f"{where}: {error}. Install it, or remove the import.") from None
    gin.parse_config(f"import {module}")  # so that the operative config imports it too


def _bind(statement: config_parser.BindingStatement, where: str) -> Key | None:
    scope, selector, parameter, value, _ = statement
    if not parameter:
        gin.bind_parameter((f"{scope}/{selector}".lstrip("/"), "gin.macro", "value"), value)
        return None
    try:
        gin.bind_parameter((scope, selector, parameter), value)
    except (ValueError, KeyError):
        raise UserError(f"{where}: {_unknown_binding(selector, parameter)}") from None
    configurable = _REGISTRY.get_match(selector)
    declared = inspect.signature(configurable.wrapped).parameters.get(parameter)
    counts = declared is not None and type(declared.default) is int
    if counts and isinstance(value, float) and value.is_integer():  # such as 1e4
        gin.bind_parameter((scope, selector, parameter), int(value))
    return scope, configurable.selector, parameter


def _unknown_binding(selector: str, parameter: str) -> str:
    matches = _REGISTRY.matching_selectors(selector)
    if len(matches) > 1:
        return f"{selector} is ambiguous. Write one of: {', '.join(matches)}."
    if parameter in ("root_dir", "experiment_name"):
        return f"{parameter} is a flag, not a binding. Pass --{parameter}=..."
    if matches:
        hidden = _REGISTRY[matches[0]].denylist or ()
        wrong, owner = parameter, f"{selector}."
        valid = [
            p
            for p in inspect.signature(_REGISTRY[matches[0]].wrapped).parameters
            if p not in hidden
        ]
    else:
        wrong, owner, valid = selector, "", [entry.name for _, entry in _REGISTRY.items()]
    close = difflib.get_close_matches(wrong, valid, n=1)
    hint = f"Did you mean {owner}{close[0]}?" if close else "--list_bindings shows them all."
    return f"there is no binding {selector}.{parameter}. {hint}"


def _syntax_hint(line: str) -> str:
    value = line.partition("=")[2].partition("#")[0].strip()
    if any(quote in line for quote in "‘’“”"):
        return "Use straight quotes."
    if value.lower() in ("true", "false", "none"):
        return f"Write {value.capitalize()}."
    if value and (value[0].isalpha() or value[0] in "./~"):
        return f"A string needs quotes, which a shell keeps inside double quotes: {value!r}."
    return "A binding looks like: train_eval.seed = 1"
