import base64
import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence

from interp_e2e_driving.outputs.report import charts, pictures, scores, write_report
from interp_e2e_driving.outputs.report.stored import read_curves
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.video import encode_gif
from tests.reports.conftest import CONFIG
from tests.reports.runs import MARKUP, Page, write_evaluation, write_run

AP = "Vehicles, AP at IoU 0.5"


def test_a_perception_run_has_every_section_and_needs_no_other_file(perception_run):
    page = Page(write_report(perception_run))
    assert page.all("section", "id") == [
        *("overview", "results", "precision-and-recall", "estimated-path", "worst-frames"),
        *("curves", "settings", "origin"),
    ]
    assert page.row("Score") == ["Step 2,000", "Before training", "Tag"]
    assert page.row(AP) == ["0.625", "0", "eval/ap_0.5"]
    sources = page.all("img", "src") + page.all("image", "href")
    assert [source[:14] for source in sources].count("data:image/gif") == 1
    assert [source[:14] for source in sources].count("data:image/png") == len(sources) - 1 == 3
    assert "within 2 m (50% of frames)" in page.text
    assert "1 estimates lie outside" in page.text
    assert "Episode 0, frame 3: 2 missed, 1 false" in page.text


SCORES = {
    "eval/ap_0.5": 0.8041,
    "eval/ap_0.5_low": 0.7512,
    "eval/ap_0.5_high": 0.8533,
    "eval/forecast_ap_0.5": 0.2,
    "eval/forecast_constant_velocity_ap_0.5": 0.51,
    "eval/position_within_2m": 0.45,
    "eval/position_error_m": 2.3,
    "eval/cyclist_ap_1m": 0.3,
    "eval/collision": 0.1,
    "AverageReturnEvalPolicy": -241.0,
    "eval/fuel_low": 7.0,
    "eval/still_velocity_error_mps": 4.0,  # a baseline without its score
}


def test_scores_stand_by_task_in_words_beside_their_baselines_and_apart_from_the_drivers(tmp_path):
    write_evaluation(write_run(tmp_path, [{"step": 5, **SCORES}]) / "eval" / "5", SCORES)
    page = Page(write_report(tmp_path))
    assert page.row(AP)[0] == "0.804 (0.75 to 0.85)"
    assert page.row("One second ahead")[:2] == ["0.2", "0.51: boxes at constant velocity"]
    assert page.row("Frames placed within 2 m")[0] == "45%"
    assert page.row("Position error, median")[0] == "2.3 m"
    assert page.row("Cyclists, AP for centres within 1 m")[0] == "0.3"
    assert (page.row("eval/fuel_low")[0], page.row("eval/still_velocity_error_mps")[0]) == (
        "7",
        "4",
    )
    assert "eval/ap_0.5_low" not in page.text
    for text in (page.text.rpartition("Curves")[0], scores.as_text(SCORES)):
        model, _, driver = text.rpartition("The test drives")
        assert "0.75 to 0.85" in model
        assert ("-241" in model, "-241" in driver, "eval/collision" in driver) == (
            False,
            True,
            True,
        )


def test_an_agent_that_drives_owns_its_collisions(tmp_path):
    own = {"AverageReturnEvalPolicy": 9, "eval/collision": 0.05}
    own |= {"eval/collision_low": 0.0215, "eval/collision_high": 0.1118}
    write_evaluation(write_run(tmp_path, [{"step": 5, **own}]) / "eval" / "5", own)
    page = Page(write_report(tmp_path))
    assert page.rows[1][:2] == ["Episodes with a collision", "5% (2.1 to 11.2)"]
    assert "test drives" not in page.text + scores.as_text(own)


def test_the_overview_leads_and_long_videos_are_cut_to_fit(perception_run, monkeypatch):
    video = np.random.default_rng(0).integers(0, 2, (60, 48, 48, 1), np.uint8) * 255
    for name in ("Overview", "Forecast"):
        gif = perception_run / "eval" / "2000" / f"{name}VideoEvalPolicy.gif"
        gif.write_bytes(encode_gif(video, 10))
    for limit in ("_LEAD_BYTES", "_OTHER_BYTES"):
        monkeypatch.setattr(pictures, limit, 8000)
    page = Page(write_report(perception_run))
    assert page.all("img", "alt")[0] == "OverviewVideoEvalPolicy"
    lead, *others = (base64.b64decode(url.split(",")[1]) for url in page.all("img", "src")[:3])
    assert max(len(lead), sum(map(len, others))) <= 8000
    frames = [np.array(f.convert("L")) for f in ImageSequence.Iterator(Image.open(BytesIO(lead)))]
    assert len(frames) > 5
    assert np.array_equal(frames, video[: len(frames), ..., 0])
    assert f"(first {len(frames) / 10:g} s)" in page.text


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
    assert page.row(f"eval/{MARKUP}") == ["3", "–", f"eval/{MARKUP}"]


def test_a_later_evaluation_gets_its_own_column_and_leaves_the_curve(perception_run):
    config = f"{CONFIG}train_eval.training = False\neval/load_town_env.town = 'hillcrest'\n"
    write_evaluation(perception_run / "eval" / "2000" / "repeat-1", {"eval/ap_0.5": 0.25}, config)
    write_evaluation(perception_run / "eval" / "3000", {"eval/ap_0.5": 1})  # undone by a kill
    with (perception_run / "metrics.jsonl").open("a") as file:
        file.write('{"step": 2000, "eval/ap_0.5": 0.25}\n{"step": 2001, "tra')
    page = Page(write_report(perception_run))
    assert page.row(AP)[:3] == ["0.625", "0", "0.25"]
    assert page.row("Score")[2].endswith("on requesteval/load_town_env.town = 'hillcrest'")
    assert read_curves(perception_run)["eval/ap_0.5"].tolist() == [[0, 0], [2000, 0.625]]


def test_a_run_without_evaluation_has_its_curves_and_last_values(tmp_path):
    lines = [{"step": 5, "train/loss": 2, "AverageReturn": -900}, {"step": 9, "train/loss": 1.5}]
    page = Page(write_report(write_run(tmp_path, lines)))
    assert page.all("section", "id") == ["overview", "results", "curves", "origin"]
    assert page.all("svg", "aria-label") == ["train/loss", "AverageReturn"]
    assert page.row("train/loss") == ["1.5"]


def test_damaged_or_oversized_files_are_named_and_the_rest_is_shown(perception_run, monkeypatch):
    files = perception_run / "eval" / "2000"
    (files / "paths.json").write_text("{")
    (files / "worst_frame_0.png").unlink()
    monkeypatch.setattr(pictures, "_LEAD_BYTES", 10)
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
