"""Every gin binding with its default and its meaning, read from gin's registry and the source."""

import dataclasses
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gin

from interp_e2e_driving.utils.field_comments import argument_notes, field_comments

REQUIRED = inspect.Parameter.empty
_REGISTRY = gin.config._REGISTRY  # gin has no public view of it
_LIBRARIES = ("gin", "tf_agents", "tensorflow", "tf_keras", "keras")
_PAGE_HEAD = """\
# Bindings

Every binding of this project with its default, as `python train_eval.py --list_bindings` prints it.
[Configuration](configuration.md) says how to set them, and more about `train_eval.*`.

This page is generated from the settings and their comments in the source:
`python train_eval.py --list_bindings=markdown > docs/bindings.md`.
"""


@dataclass(frozen=True)
class Binding:
    name: str
    default: Any  # or REQUIRED
    meaning: str

    @property
    def shown_default(self) -> str:
        if self.default is REQUIRED:
            return "required"
        return (
            f"@{self.default.__name__}" if inspect.isroutine(self.default) else repr(self.default)
        )


@dataclass(frozen=True)
class Configurable:
    name: str
    about: str
    bindings: list[Binding]


def configurables() -> list[Configurable]:
    """Those of this project and of the plug-ins that are imported, with `train_eval` first."""
    entries = [entry for _, entry in _REGISTRY.items() if not _is_a_librarys(entry)]
    entries.sort(key=lambda entry: (entry.name != "train_eval", entry.name.lower()))
    return [Configurable(entry.name, _about(entry.wrapped), _bindings(entry)) for entry in entries]


def bindings_of(selector: str) -> dict[str, Binding]:
    """Any configurable's bindings by parameter, a library's too. Empty if gin knows no such."""
    matches = _REGISTRY.matching_selectors(selector)
    return {b.name: b for b in _bindings(_REGISTRY[matches[0]])} if len(matches) == 1 else {}


def as_text(listed: Sequence[Configurable]) -> str:
    blocks = []
    for owner in listed:
        lines = [f"# {owner.name}" + (f": {owner.about}" if owner.about else "")]
        for binding in owner.bindings:
            comment = f"  # {binding.meaning}" if binding.meaning else ""
            lines.append(f"{owner.name}.{binding.name} = {binding.shown_default}{comment}")
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def as_markdown(listed: Sequence[Configurable]) -> str:
    blocks = [_PAGE_HEAD]
    for owner in listed:
        lines = [f"## `{owner.name}`", "", *([owner.about, ""] if owner.about else [])]
        lines += ["| Binding | Default | Meaning |", "|---|---|---|"]
        for binding in owner.bindings:
            cells = (f"`{binding.name}`", f"`{binding.shown_default}`", binding.meaning)
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def _about(target: Any) -> str:
    text = inspect.cleandoc(target.__doc__ or "")
    # A dataclass without a docstring gets its signature as one, and train_eval's is for callers.
    if text.startswith((f"{target.__name__}(", "Args:")) or target.__name__ == "train_eval":
        return ""
    return " ".join(text.partition("\n\n")[0].split())


def _bindings(entry: Any) -> list[Binding]:
    parameters = [
        p
        for p in inspect.signature(entry.wrapped).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        and p.name not in (entry.denylist or ())
        and (not entry.allowlist or p.name in entry.allowlist)
    ]
    defaults = {p.name: p.default for p in parameters}
    meanings = argument_notes(entry.wrapped)
    own = [entry.wrapped] if dataclasses.is_dataclass(entry.wrapped) else []
    for group in getattr(entry.wrapped, "groups", own):
        meanings |= field_comments(group)
        for field in dataclasses.fields(group):
            if field.default_factory is not dataclasses.MISSING and field.name in defaults:
                defaults[field.name] = field.default_factory()
    return [Binding(name, default, meanings.get(name, "")) for name, default in defaults.items()]


def _is_a_librarys(entry: Any) -> bool:
    return entry.wrapped.__module__.partition(".")[0] in _LIBRARIES
