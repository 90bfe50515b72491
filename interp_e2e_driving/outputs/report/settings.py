"""The table of a run's settings that differ from the defaults."""

import functools
from collections.abc import Mapping
from typing import Any

from interp_e2e_driving.config.bindings import bindings_of
from interp_e2e_driving.outputs.report.page import Element, note, table, tag
from interp_e2e_driving.utils.gin_text import same_value


def changed_settings(settings: Mapping[str, Any]) -> list[Element]:
    if not settings:
        return []
    known, rows = functools.cache(bindings_of), []
    for name, value in settings.items():
        selector, _, parameter = name.rpartition("/")[2].rpartition(".")
        binding = known(selector).get(parameter) if selector else None
        scoped = "/" in name  # it overrides the unscoped binding, so even a default says something
        if binding is None or scoped or not same_value(value, binding.default):
            default, meaning = (binding.shown_default, binding.meaning) if binding else ("", "")
            rows.append((name, tag("code", repr(value)), tag("code", default), meaning))
    if not rows:
        return [note("Every setting is at its default.")]
    return [
        note("Those that differ from the defaults."),
        table(("Binding", "Value", "Default", "Meaning"), rows),
    ]
