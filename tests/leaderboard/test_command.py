"""`drive.py`, in a world that costs nothing."""

import dataclasses
import json
from pathlib import Path

import pytest
from PIL import Image

from interp_e2e_driving.environments.leaderboard import agent_process
from interp_e2e_driving.environments.leaderboard.route_files import ScenarioSpec
from interp_e2e_driving.tools.drive import benchmark, results
from interp_e2e_driving.tools.drive.__main__ import main
from interp_e2e_driving.tools.drive.report import Course
from interp_e2e_driving.tools.drive.trials import read_setup
from tests.leaderboard import agents, crossroads
from tests.leaderboard.crossroads import spec

TROUBLED = "tests.leaderboard.agents:troubled"
WORLD = f"train_eval.env_name='{crossroads.ID}'"


@pytest.fixture
def command(tmp_path):
    def run(routes, *bindings, agent=TROUBLED, flags=()):
        path = crossroads.write_routes(tmp_path / "routes.xml", *routes)
        params = [f"--gin_param={each}" for each in (WORLD, "train_eval.num_envs=1", *bindings)]
        return main(
            [f"--agent={agent}", f"--routes={path}", f"--out={tmp_path}/out", *params, *flags]
        )

    return run


def stored(folder):
    content = json.loads((folder / "out" / "results.json").read_text())
    return content["_checkpoint"]["records"], content["_checkpoint"]["global_record"], content


def test_an_agent_that_goes_wrong_fails_that_route_alone(command, tmp_path, capsys):
    odd = ScenarioSpec("Unheard", "odd", (85.0, 0.0, 0.0))
    routes = [spec((10, 0), (10 + n, 0), name=str(n)) for n in range(21, 26)]
    routes.append(spec((80, 0), (130, 0), name="<i>", scenarios=(odd,)))
    assert command(routes, "train_eval.step_timeout_s=4") == 0
    records, overall, content = stored(tmp_path)
    assert [r["status"] for r in records] == ["Failed - Agent crashed"] * 4 + ["Completed"] * 2
    causes = ("raised ValueError", "no answer within 4 s", "ended with status 3", "is no action")
    for record, cause in zip(records, causes, strict=False):
        assert cause in record["meta"]["error"] and 20 < record["scores"]["score_route"] < 60
    assert [r["meta"]["other_observations"] for r in records[4:]] == [["state"], []]
    assert [r["scores"]["score_composed"] for r in records[4:]] == [100, 70]
    assert (records[5]["index"], records[5]["route_id"]) == (5, "RouteScenario_<i>_rep0")
    mean = sum(r["scores"]["score_composed"] for r in records) / 6
    assert overall["scores_mean"]["score_composed"] == pytest.approx(mean)
    assert overall["infractions"]["red_light"] == pytest.approx(
        1 / overall["meta"]["km_driven"], 0.01
    )
    summary = dict(zip(content["labels"], map(float, content["values"]), strict=True))
    assert summary["Red lights infractions"] == overall["infractions"]["red_light"]
    assert overall["meta"]["skipped_scenarios"] == {"Unheard": 1}
    assert content["entry_status"] == "Finished" and "not from CARLA" in capsys.readouterr().out

    (clip,) = (tmp_path / "out" / "clips").iterdir()
    with Image.open(clip) as frames:  # the world's pictures are as bright as the ego's x
        first = frames.convert("L").getpixel((0, 0))
        frames.seek(frames.n_frames - 1)
        assert first < 95 and frames.convert("L").getpixel((0, 0)) > 108
    page = (tmp_path / "out" / "report.html").read_text()
    assert "not from CARLA" in page and "<b>lost" not in page and "<i>" not in page
    assert "Scenarios played<b>0</b>of 1 on the routes; 1 left out" in page
    assert "Out of time" in page and "Slower than the traffic" not in page  # 1.0 does not judge it
    assert (page.count("<svg"), page.count("data:image/webp")) == (6, 1)
    assert "<b>lost</b>" in (tmp_path / "out" / "logs" / "agent0.log").read_text()


def test_a_stopped_run_is_finished_with_the_same_results(command, tmp_path, monkeypatch, capsys):
    def outcomes():
        return [r | {"meta": r["meta"] | {"duration_system": 0}} for r in stored(tmp_path)[0]]

    routes = [spec((10, 0), (90, 0), name="a"), spec((60, 0), (130, 0), name="b")]
    assert command(routes, flags=["--seeds=2"]) == 0
    whole, (records, _, content) = outcomes(), stored(tmp_path)
    assert [r["meta"]["seed"] for r in whole] == [0, 0, 1, 1]
    assert len({r["meta"]["duration_game"] for r in whole}) > 2
    records[:] = [records[1] | {"status": "Kept"}]
    (tmp_path / "out" / "results.json").write_text(json.dumps(content))
    monkeypatch.setenv("CROSSROADS_CRASH", str(tmp_path / "crash"))
    (tmp_path / "crash").touch()
    assert command(routes, flags=["--seeds=2"]) == 0 and not (tmp_path / "crash").exists()
    whole[1]["status"] = "Kept"
    assert outcomes() == whole

    assert command(routes, flags=["--seeds=2", "--rules=2.1"]) == 2
    assert "rules was '1.0' and is now '2.1'" in capsys.readouterr().err
    assert command(routes) == 2 and outcomes() == whole


GOOD = spec((10, 0), (90, 0), name="good")


@pytest.mark.parametrize(
    ("route", "arguments", "message"),
    [
        (spec((10, 0), (50, 40), name="9"), {}, "Route 9 in cross has its point 2"),
        (spec((1, 0), (50, 0), name="9", town="X"), {}, "that holds X.xodr with --maps"),
        (None, {"flags": ["--maps=nowhere"]}, "Route good is in cross, but there is no cross.xodr"),
        (None, {"flags": ["--seeds=0"]}, "--seeds must be from 1"),
        (None, {"flags": ["--rules=3"]}, "Unknown rules '3'"),
        (None, {"flags": ["--gin_param=load_town_env.dtt=1"]}, "Did you mean 'load_town_env.dt'"),
        (None, {"flags": ["--gin_param=load_town_env.town=x"]}, "with any text in quotes"),
        (None, {"flags": ["--gin_param=load_town_env.town='x'"]}, "Remove load_town_env.town"),
        (None, {"flags": ["--routes=random.xml"]}, "There is no route file"),
        (None, {"agent": "exprt"}, "Give expert, scripted"),
        (None, {"agent": f"{__file__}:factory"}, "Write --agent=test_command:factory"),
        (None, {"agent": str(Path(__file__).parent)}, "holds no finished run"),
        (None, {"agent": "tests.leaderboard.agents:nobody"}, "has no nobody"),
    ],
)
def test_bad_input_is_refused_before_the_first_route(
    command, route, arguments, message, tmp_path, capsys
):
    assert command([GOOD, *filter(None, [route])], **arguments) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out" / "results.json").exists()


def test_a_runs_folder_brings_the_settings_that_its_policy_needs(tmp_path):
    task = {"dt": 0.2, "lidar_bin": 1.0, "number_of_vehicles": 3, "routes": "riverside_train"}
    run = {"format_version": 1, "seed": 0, "identity": {}}
    run["data"] = {"env_name": "town-v0", "task": task}
    specs = {"kind": "policy", "step": 5, "observations": {"lidar": "lidar", "speed": "speed"}}
    specs["signatures"] = {"act": {"inputs": {}}}
    (tmp_path / "export").mkdir()
    (tmp_path / "run.json").write_text(json.dumps(run))
    (tmp_path / "export" / "specs.json").write_text(json.dumps(specs))
    setup = read_setup(str(tmp_path), "riverside", None, 1, "1.0", [])
    settings = setup.settings
    assert (settings.dt, settings.image_size, settings.channels) == (0.2, 32, ("lidar", "speed"))
    assert (settings.routes, settings.number_of_vehicles) == ("riverside", 30)
    assert min(trial.episode_seed for trial in setup.trials) >= 2**30  # training's are all below
    with pytest.raises(ValueError, match=r"trained with dt = 0\.2"):
        read_setup(str(tmp_path), "riverside", None, 1, "1.0", ["load_town_env.dt=0.1"])


def test_an_interval_counts_routes_and_not_their_seeds():
    def records(*scores):
        return [
            {"route_id": f"RouteScenario_{route}_rep{n}", "scores": {"score_composed": score}}
            for route, own in enumerate(scores)
            for n, score in enumerate(own)
        ]

    once = results.interval(records([40], [50], [60]), "score_composed")
    assert once == pytest.approx([50 - 24.841, 50 + 24.841], abs=0.01)
    assert results.interval(records([30, 50], [50, 50], [60, 60]), "score_composed") == once
    assert results.interval(records([90, 100]), "score_composed")[1] == 100
    assert results.interval(records([90]), "score_composed") is None


def test_an_agents_source_is_told_apart_without_being_run(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "quitter").mkdir()
    (tmp_path / "quitter" / "__init__.py").write_text("raise SystemExit")
    versions = set()
    for source in ("a = 1", "a = 2"):
        (tmp_path / "quitter" / "agent.py").write_text(source)
        versions.add(read_setup("quitter.agent:a", "riverside", None, 1, "1.0", []).agent.version)
    assert len(versions) == 2


def test_a_drive_that_the_simulator_lost_is_reported_like_any_other():
    record = benchmark._crashed(100.0)["record"] | {"index": 0, "route_id": "RouteScenario_0_rep0"}
    meta = results.global_record([record])["meta"]
    assert record["meta"]["collided_scenarios"] == [] and meta["played_scenarios"] == {}


@pytest.mark.parametrize(("size", "more"), [(64, []), (32, ["train_eval.obs_size=32"])])
def test_the_window_leaves_the_image_size_as_it_does_in_a_run(size, more):
    setup = read_setup("expert", "riverside", None, 1, "1.0", ["load_town_env.obs_range=50", *more])
    assert setup.settings.image_size == size


@pytest.mark.parametrize(
    "text",
    [
        '{"_checkpoint": {"records": []}}',  # the leaderboard's own
        '{"format_version": 1, "settings": {}, "_checkpoint": {"records": [{}]}}',
        '{"format_version": 1, "sett',
    ],
)
def test_results_that_cannot_be_taken_up_are_left_alone(command, text, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.json").write_text(text)
    assert command([GOOD]) == 2 and "not from drive.py" in capsys.readouterr().err
    assert (tmp_path / "out" / "results.json").read_text() == text


def test_an_agent_may_ask_for_no_observation(monkeypatch):
    monkeypatch.setattr(agents.troubled, "observations", ())
    assert agent_process._Host(None).load(TROUBLED) == ("loaded", ("speed",))


@pytest.mark.parametrize("lines", [crossroads.NETWORK.stop_lines, ()])
def test_a_map_that_has_lost_its_signals_gets_a_warning(lines, caplog):
    turn = ScenarioSpec("SignalizedJunctionLeftTurn", "turn", (85.0, 0.0, 0.0))
    course = Course(dataclasses.replace(crossroads.NETWORK, stop_lines=lines), None)
    benchmark._warn_of_missing_signals([spec((0, 0), (90, 0), scenarios=(turn,))], {"r": course})
    assert ("cross has no traffic lights" in caplog.text) == (not lines)
