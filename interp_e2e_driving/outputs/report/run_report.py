"""A run's report.html."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.outputs.report import glossary, scores, stored
from interp_e2e_driving.outputs.report.charts import Line, chart_groups
from interp_e2e_driving.outputs.report.page import Element, note, number, table, tag, write_page
from interp_e2e_driving.outputs.report.pictures import OVERVIEW, picture_sections
from interp_e2e_driving.outputs.report.settings import changed_settings
from interp_e2e_driving.outputs.run_folder import FORMAT_VERSION
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.gin_text import same_value
from interp_e2e_driving.utils.records import read_record

REPORT = "report.html"


def write_report(run_folder: str | Path) -> Path:
    """Writes report.html from what the folder holds, and returns its path.

    A part that the run does not have is left out, and a damaged one is named on the page.
    """
    folder = Path(run_folder).expanduser().absolute()
    record = folder / "run.json"
    run = read_record(record, FORMAT_VERSION) if record.exists() else None
    curves, settings = stored.read_curves(folder), stored.read_settings(folder)
    step = stored.last_step(curves)
    evaluations = stored.read_evaluations(folder, step if curves else None)
    if run is None and not curves and not evaluations:
        raise UserError(
            f"{run_folder} holds no run. Give a run's own folder, such as logs/town-v0/quickstart."
        )
    shown = stored.main_evaluation(evaluations)
    settings = settings or (shown.settings if shown else {})
    pictures = picture_sections(shown.folder) if shown else {}
    final = stored.final_values(curves)
    main = scores.tiles(final | (shown.scores if shown else {}))
    sections = {
        OVERVIEW: [*pictures.pop(OVERVIEW, []), main] if shown or len(main) else [],
        **(_results(shown, evaluations, settings) if shown else _last_values(final)),
        **pictures,
        "Curves": chart_groups({name: [Line(curve)] for name, curve in curves.items()}),
        "Settings": changed_settings(settings),
        "Origin": _origin(run or {}),
    }
    agent, environment = (settings.get(f"train_eval.{n}") for n in ("agent_name", "env_name"))
    lead = f"The {agent} agent on {environment}" if agent and environment else "A run"
    lead += f", at step {step:,}." if curves else "."
    if shown and shown.step != step:
        lead += f" Scores and pictures are from step {shown.step:,}."
    write_page(folder / REPORT, folder.name, lead, sections)
    return folder / REPORT


def _results(
    shown: stored.StoredEvaluation,
    evaluations: Sequence[stored.StoredEvaluation],
    settings: Mapping[str, Any],
) -> dict[str, list[Element]]:
    """The model's scores by task, and the test drives' in a section of their own."""
    before = [e for e in evaluations if e.step == 0 < shown.step and not e.settings][-1:]
    later = [e for e in evaluations if e.settings and e is not shown]
    main, *others = ((_heading(e, settings), e.scores) for e in (shown, *before, *later))
    tasks = scores.task_tables(main, others)
    driver = tasks.pop(glossary.DRIVER, [])
    about = note(
        "Measured on episodes that training never saw. In brackets is the 95% interval over "
        "those episodes, where there are enough of them. A baseline is a simple method to beat."
    )
    parts = [part for task, parts in tasks.items() for part in (tag("h3", task), *parts)]
    return {"Results": [about, *parts], glossary.DRIVER: driver}


def _last_values(final: Mapping[str, float]) -> dict[str, list[Element]]:
    rows = [(name, number(value)) for name, value in sorted(final.items())]
    return {"Results": [note("This run has not been evaluated."), table((), rows)]}


def _heading(evaluation: stored.StoredEvaluation, settings: Mapping[str, Any]) -> Element:
    """The step, and for a later evaluation what it changed."""
    changes = [
        note(f"{name} = {value!r}")
        for name, value in evaluation.settings.items()
        if name != "train_eval.training" and not same_value(value, settings.get(name))
    ]
    name = f"Step {evaluation.step:,}" if evaluation.step else "Before training"
    return tag("div", f"{name}, on request" if evaluation.settings else name, *changes)


def _origin(run: Mapping[str, Any]) -> list[Element]:
    if not run:
        return []
    versions = ", ".join(f"{name} {version}" for name, version in run.get("versions", {}).items())
    rows: list[tuple[str, Element | str]] = [
        ("Command", tag("code", shlex.join(run.get("command", ())))),
        ("Seed", str(run.get("seed"))),
        ("Revision", run.get("git_revision") or "not a git checkout"),
        ("Versions", versions),
    ]
    return [table((), rows)]
