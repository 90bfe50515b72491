"""Reads gin files as people save them, and reports faults with their file and line."""

import codecs
import contextlib
import copy
import difflib
import functools
import importlib
import inspect
import logging
import re
import tokenize
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gin
import tensorflow as tf
from gin import config_parser

import gin_configs
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.gin_text import Reference, read_bindings, read_statements

BUNDLED = Path(gin_configs.__file__).parent
_LOG = logging.getLogger(__name__)

# gin has no public view of what is bound, what was used, and what can be bound.
_BOUND, _USED, _REGISTRY = gin.config._CONFIG, gin.config._OPERATIVE_CONFIG, gin.config._REGISTRY

_WARNINGS_EACH = 4  # for one configurable; more become one
_OPERATIVE_HEADING = "# Parameters for train_eval:\n# ====="
_CHOOSE_CLASSES = ("agent_name", "model_network_ctor_type", "heads")  # of train_eval

Key = tuple[str, str, str]  # scope, configurable, parameter


def load(files: Sequence[str], bindings: Sequence[str] = ()) -> dict[Key, str]:
    """Applies the files in order, then the bindings. Returns where each of the user's stands."""
    sources = [(_read(path), path) for path in map(find, files)]
    texts = [*sources, *((binding.strip(), None) for binding in bindings)]
    # A plug-in's own bindings may stand before the one that names it, so it is imported first.
    statements = [statement for text, path in texts for statement in _flattened(text, path, ())]
    _import_plug_ins([statement for statement, _, _ in statements])
    places: dict[Key, str] = {}
    is_a_users_own = functools.cache(_is_a_users_own)
    for statement, path, where in statements:
        key = _bind(statement, where)
        if key and (path is None or is_a_users_own(path)):
            places[key] = where
        elif key and key[2] == "training":
            places.pop(key, None)
    for key, where in places.items():
        if key[2] == "training" and key[1].endswith(".train_eval"):
            bound = _BOUND[key[:2]]
            refuse_training_from_run(bound["training"], bound.get("from_run"), where)
    _check_references(places)
    return places


def refuse_training_from_run(training: Any, from_run: Any, where: str) -> None:
    """For a `training` that the user has written, since the default is True as well."""
    if training is True and from_run is not None:
        raise UserError(
            f"{where} asks for training, but train_eval.from_run only evaluates and exports. To "
            "train on from that run's weights, bind train_eval.init_from instead; to evaluate, "
            "set train_eval.training = False."
        )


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


def bindings_in_use(part: Any) -> dict[str, Any]:
    """What is bound on a class, for whoever passes it on by hand. They then count as used."""
    for entry in _entries_of(part):
        _USED.setdefault(("", entry.selector), {}).update(_BOUND.get(("", entry.selector), {}))
        return gin.get_bindings(entry.selector)
    return {}


def inherited_bindings(cls: type) -> dict[str, Any]:
    """What is bound on the nearest configurable base, for arguments that `cls` leaves alone."""
    base = next((base for base in cls.__mro__[1:] if _entries_of(base)), None)
    between, taken = (
        cls.__mro__[: cls.__mro__.index(base or cls)],
        inspect.signature(cls).parameters,
    )
    own = {name for one in between for name in inspect.get_annotations(one)}
    own |= bindings_in_use(cls).keys()
    return {name: x for name, x in bindings_in_use(base).items() if name in taken.keys() - own}


def largest_size() -> str | None:
    """Of the bindings that set a network's size, the largest, as `Name.parameter = value`."""
    sizes = [
        (value, f"{selector.rpartition('.')[2]}.{name} = {value}")
        for (_, selector), used in _USED.items()
        for name, value in used.items()
        if type(value) is int
        and re.search("^(width|blocks|base_depth|(latent.?|lstm)_size)$", name)
    ]
    return max(sizes)[1] if sizes else None


def plug_ins(*others: Any) -> dict[str, Any]:
    """What the bindings in use, and the fields of `others`, name as 'package.module:Name'."""
    values = [x for used in (*_USED.values(), *map(vars, others)) for x in used.values()]
    found = {}
    for path in filter(registry.is_path, tf.nest.flatten(values)):
        with contextlib.suppress(UserError):  # it may be installed only where the workers run
            found[path] = registry.load(path, "")
    return found


def warn_of_unused(places: dict[Key, str], ignored: Sequence[str] = ()) -> None:
    """Names each of the user's bindings that this run has not read, or `train_eval` ignores."""
    unused: dict[str, list[str]] = {}
    for (scope, selector, parameter), place in places.items():
        scopes = [s for s, used in _USED if used == selector]
        read = any(not scope or s == scope for s in scopes)
        if not read or (selector.endswith(".train_eval") and parameter in ignored):
            owner = f"{scope}/{selector.rsplit('.', 1)[-1]}".lstrip("/")
            unused.setdefault(owner, []).append(f"{owner}.{parameter} ({place})")
    for owner, names in unused.items():
        if len(names) > _WARNINGS_EACH:
            names = [f"{names[0]}, like {len(names) - 1} more bindings of {owner},"]
        for name in names:
            _LOG.warning("%s has no effect on this run.", name)


def _is_a_users_own(path: Path) -> bool:
    """A run's operative config holds every default too, so its lines say nothing of intent."""
    return BUNDLED not in path.resolve().parents and _OPERATIVE_HEADING not in _read(path)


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


def _flattened(
    text: str, path: Path | None, chain: tuple[Path, ...]
) -> Iterator[tuple[Any, Path | None, str]]:
    """Each binding with its file and its place, includes expanded and imports done."""
    if path is not None:
        if path.resolve() in chain:
            raise UserError(f"{path} includes itself. Remove the include that closes the circle.")
        chain = (*chain, path.resolve())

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
    except TypeError as error:
        raise UserError(
            f"{path or place(None)}: a dict's key must be a string or a number ({error})."
        ) from None
    for statement in statements:
        where = place(statement.location.line_num)
        if isinstance(statement, config_parser.IncludeStatement):
            included = find(statement.filename, path)
            yield from _flattened(_read(included), included, chain)
        elif isinstance(statement, config_parser.ImportStatement):
            _import(statement.module, where)
        elif isinstance(statement, config_parser.BindingStatement):
            yield statement, path, where


def _parse(text: str) -> list[Any]:
    try:
        return read_statements(text)
    except IndentationError:  # tabs beside spaces; outside a block, indentation means nothing
        return read_statements("\n".join(line.lstrip() for line in text.split("\n")))


def _import_plug_ins(statements: Sequence[Any]) -> None:
    """Offers gin the arguments of the classes that such bindings name, or had named before."""
    named = [((s.selector.rpartition(".")[2], s.arg_name), s.value) for s in statements]
    final = dict(named)
    for binding in _CHOOSE_CLASSES:
        key = ("train_eval", binding)
        if isinstance(final.get(key), Reference):  # a macro
            key = (str(final[key]).removeprefix("%"), "")
        for path in tf.nest.flatten([value for name, value in named if name == key]):
            in_force = path in tf.nest.flatten(final[key])
            with contextlib.nullcontext() if in_force else contextlib.suppress(UserError):
                part = registry.is_path(path) and registry.load(path, f"train_eval.{binding}")
                if inspect.isclass(part) and not _entries_of(part):
                    gin.configurable(part)


def _entries_of(part: Any) -> list[Any]:
    return [entry for _, entry in _REGISTRY.items() if part in (entry.wrapped, entry.wrapper)]


def _with_references(value: Any) -> Any:
    """The value as gin holds it. Raises ValueError for a reference such as @Missing()."""
    if isinstance(value, Reference):
        return gin.config.parse_value(value.text)
    if isinstance(value, dict):
        return dict(_with_references(list(value.items())))
    return type(value)(map(_with_references, value)) if isinstance(value, list | tuple) else value


def _import(module: str, where: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UserError(f"{where}: {error}. Install it, or remove the import.") from None
    gin.parse_config(f"import {module}")  # so that the operative config imports it too


def _bind(statement: config_parser.BindingStatement, where: str) -> Key | None:
    scope, selector, parameter, value, _ = statement
    try:
        value = _with_references(value)
    except ValueError as error:
        raise UserError(f"{where}: {' '.join(str(error).split())}") from None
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
