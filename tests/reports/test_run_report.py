import re

import numpy as np
import pytest

from interp_e2e_driving.outputs.report import charts, pictures, write_report
from interp_e2e_driving.outputs.report.stored import read_curves
from interp_e2e_driving.utils.errors import UserError
from tests.reports.conftest import CONFIG
from tests.reports.runs import MARKUP, Page, write_evaluation, write_run


def test_a_perception_run_has_every_section_and_needs_no_other_file(perception_run):
    page = Page(write_report(perception_run))
    assert page.all("section", "id") == [
        *("results", "curves", "precision-and-recall", "videos"),
        *("estimated-path", "worst-frames", "settings", "origin"),
    ]
    assert page.row("Score") == ["Before training", "Step 2,000"]
    assert page.row("eval/ap_0.5") == ["0", "0.625"]
    sources = page.all("img", "src") + page.all("image", "href")
    assert [source[:14] for source in sources].count("data:image/gif") == 1
    assert [source[:14] for source in sources].count("data:image/png") == len(sources) - 1 == 3
    assert "within 2 m (50% of frames)" in page.text
    assert "1 estimates lie outside" in page.text
    assert "Episode 0, frame 3: 2 missed, 1 false" in page.text


def test_only_settings_that_differ_are_shown(perception_run):
    page = Page(write_report(perception_run))
    assert page.row("train_eval.sequence_length") == ["3", "10", "a window holds one frame more"]
    assert page.row("train_eval.model_learning_rate")[:2] == ["@AnnealedSchedule()", "0.0001"]
    assert page.row("AnnealedSchedule.peak_value")[:2] == ["%RATE", "required"]
    assert page.row("RATE")[0] == "0.004"
    assert not re.search("input_names|ActorPolicy|agent_name", page.text)


def test_text_stays_text(perception_run):
    page = Page(write_report(perception_run))
    assert "script" not in dict(page.tags)
    assert page.text.count("<b>my run é") == 2
    assert page.row("load_town_env.town")[0] == repr(MARKUP)
    assert page.row(f"eval/{MARKUP}") == ["–", "3"]


def test_a_later_evaluation_gets_its_own_column_and_leaves_the_curve(perception_run):
    config = f"{CONFIG}train_eval.training = False\neval/load_town_env.town = 'hillcrest'\n"
    write_evaluation(perception_run / "eval" / "2000" / "repeat-1", {"eval/ap_0.5": 0.25}, config)
    write_evaluation(perception_run / "eval" / "3000", {"eval/ap_0.5": 1})  # undone by a kill
    with (perception_run / "metrics.jsonl").open("a") as file:
        file.write('{"step": 2000, "eval/ap_0.5": 0.25}\n{"step": 2001, "tra')
    page = Page(write_report(perception_run))
    assert page.row("eval/ap_0.5") == ["0", "0.625", "0.25"]
    assert page.row("Score")[2].endswith("on requesteval/load_town_env.town = 'hillcrest'")
    assert read_curves(perception_run)["eval/ap_0.5"].tolist() == [[0, 0], [2000, 0.625]]


def test_a_run_without_evaluation_has_its_curves_and_last_values(tmp_path):
    lines = [{"step": 5, "train/loss": 2, "AverageReturn": -900}, {"step": 9, "train/loss": 1.5}]
    page = Page(write_report(write_run(tmp_path, lines)))
    assert page.all("section", "id") == ["results", "curves", "origin"]
    assert page.all("svg", "aria-label") == ["train/loss", "AverageReturn"]
    assert page.row("train/loss") == ["1.5"]


def test_damaged_or_oversized_files_are_named_and_the_rest_is_shown(perception_run, monkeypatch):
    files = perception_run / "eval" / "2000"
    (files / "paths.json").write_text("{")
    (files / "worst_frame_0.png").unlink()
    monkeypatch.setattr(pictures, "_MAX_GIF_BYTES", 10)
    page = Page(write_report(perception_run))
    for words in ("paths.json is damaged", "damaged or missing", ".gif is too large"):
        assert words in page.text
    assert page.all("img", "alt") == ["precision_recall"]


def test_a_folder_without_a_run_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no run"):
        write_report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "values",
    [[0, 5, 10], [-1500, -200, -3], [1e5, 30, 0.02], [7, 7, 7], [0, 0, 0], [1e-9, 0, 2e-9]],
)
def test_a_charts_points_lie_where_its_axis_says(values):
    svg = charts.chart("train/loss", [charts.Line(np.column_stack([[0, 50, 100], values]))])
    labels = [text for text in svg.iter("text") if text.get("text-anchor") == "end"]
    ticks = np.array([float(text.text.replace("k", "e3").replace("M", "e6")) for text in labels])
    rows = [float(text.get("y")) - 4 for text in labels]
    scale = np.log10 if values[0] == 1e5 else np.asarray
    drawn = re.findall(r" ([\d.]+)", svg.find("g/path").get("d"))
    expected = np.interp(scale(values), scale(ticks), rows, np.nan, np.nan)
    assert list(map(float, drawn)) == pytest.approx(expected, abs=0.2)
