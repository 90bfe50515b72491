"""A sweep's report.html."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from interp_e2e_driving.outputs.report import glossary, page, stored
from interp_e2e_driving.outputs.report.charts import COLOURS, Line, chart_groups
from interp_e2e_driving.outputs.report.page import Element, folded, key, note, number, table, tag
from interp_e2e_driving.outputs.report.pictures import picture_sections
from interp_e2e_driving.outputs.report.run_report import REPORT
from interp_e2e_driving.outputs.report.scores import span
from interp_e2e_driving.outputs.report.settings import changed_settings
from interp_e2e_driving.tools.sweeps.results import Results, Row, mean_curve
from interp_e2e_driving.tools.sweeps.tables import INTERVALS, short_table, shown_score
from interp_e2e_driving.tools.sweeps.trials import Trial
from interp_e2e_driving.utils import intervals
from interp_e2e_driving.utils.gin_text import same_value


def write_sweep_report(folder: Path, results: Results, command: str) -> None:
    leaders = [row for row in results.rows if row.finished][: len(COLOURS)]
    sections = {
        "Results": _results(results, leaders),
        "Curves": _curves(leaders, len(results.rows)),
        "Trials": [_trials(folder, results)],
        **_best_pictures(results),
        "Shared settings": _shared_settings(results),
        "Command": [tag("code", command)],
    }
    lead = (
        f"A sweep over {len(results.rows)} variant(s). "
        f"{len(results.values)} of its {len(results.trials)} trials have finished."
    )
    page.write_page(folder / REPORT, folder.name, lead, sections)


def _results(results: Results, leaders: Sequence[Row]) -> list[Element]:
    header, *rows = short_table(results)
    ranks = [_rank(place, place < len(leaders)) for place in range(len(rows))]
    parts = [table(["", *header], ([rank, *row] for rank, row in zip(ranks, rows, strict=True)))]
    if not leaders:
        return parts
    order = "lowest" if results.lowest_first else "highest"
    drivers = glossary.drivers_own(results.tags)
    groups = {
        "All scalars": [name for name in results.tags if name not in drivers],
        glossary.DRIVER: drivers,
    }

    def scores(names: Sequence[str]) -> Element:
        rows = ([name, *(shown_score(row, name) for row in leaders)] for name in names)
        return table(["", *ranks[: len(leaders)]], rows)

    return [
        note(f"{INTERVALS} The {order} {results.metric} comes first. ", tag("b", results.caveat)),
        *parts,
        *(folded(heading, scores(names)) for heading, names in groups.items() if names),
    ]


def _rank(place: int, drawn: bool) -> Element:
    return key(COLOURS[place] if drawn else "transparent", str(place + 1))


def _curves(leaders: Sequence[Row], variants: int) -> list[Element]:
    if not leaders:
        return []
    lines, legend = defaultdict(list), tag("p")
    for row, colour in zip(leaders, COLOURS, strict=False):
        legend.append(key(colour, row.variant.label))
        seeds = [stored.read_curves(trial.folder) for trial in row.finished]
        for name in {name for curves in seeds for name in curves}:
            points = mean_curve([curves[name] for curves in seeds if name in curves])
            lines[name].append(Line(points, colour, row.variant.label))
    which = f" The best {len(leaders)} are drawn." if variants > len(leaders) else ""
    about = note(f"Means over seeds, in a band of one standard deviation.{which}")
    return [about, legend, *chart_groups(lines)]


def _trials(folder: Path, results: Results) -> Element:
    def cells(trial: Trial) -> list[Element | str]:
        values = results.values.get(trial, {})
        score, ends = values.get(results.metric), span(intervals.stored(values, results.metric))
        targets = {"report": trial.folder / REPORT, "log": trial.file("log")}
        links = [
            tag("a", name, href=quote(path.relative_to(folder).as_posix())) if path.exists() else ""
            for name, path in targets.items()
        ]
        return [
            trial.label,
            trial.status,
            "" if score is None else f"{number(score)} {ends}".strip(),
            *links,
            trial.error,
        ]

    rows = (cells(trial) for row in results.rows for trial in row.trials)
    return table(["Trial", "Status", f"{results.metric} (95% over episodes)", "", "", ""], rows)


def _best_pictures(results: Results) -> dict[str, list[Element]]:
    best = results.best_trial()
    if best is None:
        return {}
    evaluations = stored.read_evaluations(best.folder, int(results.values[best]["step"]))
    evaluation = stored.main_evaluation(evaluations)
    sections = picture_sections(evaluation.folder) if evaluation else {}
    source = f"From the best variant: {best.label}."
    return {heading: [note(source), *parts] for heading, parts in sections.items() if parts}


def _shared_settings(results: Results) -> list[Element]:
    """Those that are the same wherever a variant reads them."""
    each = [stored.read_settings(row.finished[0].folder) for row in results.rows if row.finished]
    varied = {"train_eval.seed", *results.rows[0].variant.values}
    merged = {name: value for settings in each for name, value in settings.items()}
    return changed_settings(
        {
            name: value
            for name, value in merged.items()
            if name not in varied and all(same_value(value, s.get(name, value)) for s in each)
        }
    )
