"""What each score is called in words, which task it belongs to, and what to compare it with."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from interp_e2e_driving.utils import intervals

ACTING, DRIVER, OTHER = "Acting", "The test drives", "Other scores"
ABOUT = {
    "Detection": "Finding other road users. Average precision (AP) runs from 0 to 1. A box is "
    "right if it overlaps a true one by the given intersection over union (IoU).",
    "Tracking": "Following each of them from frame to frame. 1 is perfect for MOTA and IDF1.",
    "Mapping": "Drawing the road around the vehicle.",
    "Localization": "Telling where the vehicle is in the town. A median hides the frames in "
    "which the model is lost; the share and the mean do not.",
    "Prediction": "Going on without sensors. Boxes are scored by AP at IoU 0.5.",
    ACTING: "How the agent does when it chooses the actions.",
    OTHER: "Those that this page has no words for, such as a plug-in's.",
    DRIVER: "A perception model does not drive. These describe the test drives that it watched, "
    "by the scripted driver or whoever drove the data set, and say nothing about the model.",
}
_CLASS = "(pedestrian|cyclist)"
# By task, in the order shown: a pattern for the tag after `eval/`, its words and its unit.
_WORDS = {
    "Detection": [
        (r"ap_([\d.]+)", r"Vehicles, AP at IoU \1", ""),
        (r"ap_([\d.]+)m", r"Vehicles, AP for centres within \1 m", ""),
        (r"visible_ap_([\d.]+)", r"Vehicles that the lidar hits, AP at IoU \1", ""),
        (r"hidden_ap_([\d.]+)", r"Vehicles hidden from the lidar, AP at IoU \1", ""),
        ("hidden_share", "Vehicles that are hidden (a fact of the drives)", "%"),
        ("recently_hidden_ap_0.5", "Hidden vehicles, hit in the last 2 s, AP at IoU 0.5", ""),
        ("recently_hidden_share", "Such vehicles, of all (a fact of the drives)", "%"),
        ("recently_clear_ap_0.5", "Those that then had 10 points or more, AP at IoU 0.5", ""),
        ("recently_clear_share", "Such vehicles, of all (a fact of the drives)", "%"),
        (rf"{_CLASS}_ap_([\d.]+)m", r"\1s, AP for centres within \2 m", ""),
        (rf"{_CLASS}_ap_([\d.]+)", r"\1s, AP at IoU \2", ""),
    ],
    "Tracking": [
        ("mota", "Vehicles, tracking accuracy (MOTA)", ""),
        ("idf1", "Vehicles, identities kept (IDF1)", ""),
        (f"{_CLASS}_mota", r"\1s, tracking accuracy (MOTA)", ""),
        (f"{_CLASS}_idf1", r"\1s, identities kept (IDF1)", ""),
        ("velocity_error_mps", "Velocity error, median", "m/s"),
        ("mean_velocity_error_mps", "Velocity error, mean", "m/s"),
    ],
    "Mapping": [("road_iou", "Overlap with the true road (IoU)", "")],
    "Localization": [
        (r"position_within_([\d.]+)m", r"Frames placed within \1 m", "%"),
        ("position_error_m", "Position error, median", "m"),
        ("mean_position_error_m", "Position error, mean", "m"),
        ("heading_error_rad", "Heading error, median", "rad"),
        ("mean_heading_error_rad", "Heading error, mean", "rad"),
        ("speed_error_mps", "Own speed error, median", "m/s"),
        ("mean_speed_error_mps", "Own speed error, mean", "m/s"),
    ],
    "Prediction": [
        ("blackout_ap_0.5", "After 5 frames without camera and lidar", ""),
        ("forecast_ap_0.5", "One second ahead", ""),
        ("forecast_with_odometry_ap_0.5", "One second ahead, told its own motion", ""),
        (r"forecast_(\d)s_ap_0.5", r"\1 seconds ahead", ""),
        (r"forecast_(\d)s_road_iou", r"The road \1 s ahead (IoU)", ""),
        (r"forecast_(\d)s_path_error_m", r"Its own position \1 s ahead, mean error", "m"),
    ],
    ACTING: [
        ("collision", "Episodes with a collision", "%"),
        ("collisions_per_km", "Collisions", "per km"),
        ("lane_departure", "Episodes that leave the lane", "%"),
        ("lane_departures_per_km", "Lane departures", "per km"),
        ("success(_once)?", "Episodes that reach the goal", "%"),
        ("success_at_end", "Episodes that end at the goal", "%"),
        ("AverageReturnEvalPolicy", "Return (an episode's summed reward)", ""),
        ("distance_m", "Distance in an episode", "m"),
        ("mean_speed_mps", "Mean speed", "m/s"),
        ("AverageEpisodeLengthEvalPolicy", "Length of an episode", "steps"),
    ],
}
# By a pattern for a score's tag: the tags of the simple methods that it should beat.
_BASELINES = {
    "(mota|idf1)": {r"untracked_\1": "a new identity in every frame"},
    "(recently_hidden|recently_clear)_ap_0.5": {r"\1_still_ap_0.5": "last boxes held still"},
    "velocity_error_mps": {"still_velocity_error_mps": "all standing still"},
    "road_iou": {"mean_image_road_iou": "always the average road"},
    "position_error_m": {"centre_position_error_m": "always the centre"},
    r"(forecast_\ds)_road_iou": {r"\1_extended_road_iou": "the last road, running straight on"},
    r"(forecast_\ds)_path_error_m": {r"\1_steady_path_error_m": "going on as in the last step"},
    r"(blackout|forecast|forecast_\ds)(?:_with_odometry)?_ap_0.5": {
        r"\1_still_ap_0.5": "boxes held still",
        r"\1_constant_velocity_ap_0.5": "boxes at constant velocity",
    },
}
_PERCEPTION = (
    *("eval/ap_0.5", "eval/ap_0.7", "eval/mota", "eval/road_iou"),
    *("eval/position_within_2m", "eval/position_error_m"),
)
_CONTROL = (
    *("AverageReturnEvalPolicy", "eval/success_once", "eval/collision", "eval/distance_m"),
    *("eval/collisions_per_km", "AverageEpisodeLengthEvalPolicy"),
)


@dataclass(frozen=True)
class Score:
    tag: str
    words: str
    unit: str = ""  # "%" shows a share from 0 to 1 as a percentage


def by_task(tags: Collection[str]) -> dict[str, list[Score]]:
    """Every tag but the ends of intervals, and the baselines that stand beside another."""
    beside = {baseline for tag in tags for baseline in baselines(tag)}
    left = sorted(set(intervals.without_ends(tags)) - beside)
    tasks: dict[str, list[Score]] = {task: [] for task in ABOUT}
    watches = any(tag in tags for tag in _PERCEPTION)
    for task, rules in _WORDS.items():
        for pattern, words, unit in rules:
            for tag in list(left):
                if match := re.fullmatch(f"(?:eval/)?{pattern}", tag):
                    text = match.expand(words)
                    score = Score(tag, text[0].upper() + text[1:], unit)
                    tasks[DRIVER if watches and task == ACTING else task].append(score)
                    left.remove(tag)
    tasks[OTHER] = [Score(tag, tag) for tag in left]
    return {task: scores for task, scores in tasks.items() if scores}


def baselines(tag: str) -> dict[str, str]:
    """Words by tag."""
    for pattern, found in _BASELINES.items():
        if match := re.fullmatch(f"eval/{pattern}", tag):
            return {f"eval/{match.expand(name)}": words for name, words in found.items()}
    return {}


def drivers_own(tags: Collection[str]) -> list[str]:
    """Those that describe the test drives, whoever drove them, and not the model."""
    return [score.tag for score in by_task(tags).get(DRIVER, ())]


def is_evaluation(tag: str) -> bool:
    return tag.startswith("eval/") or "EvalPolicy" in tag


def headline(tags: Collection[str]) -> list[str]:
    """The few tags to judge a run by, the main one first."""
    choices = (_PERCEPTION, _CONTROL, ("train/loss", "AverageReturn"))
    return next(filter(None, ([tag for tag in each if tag in tags] for each in choices)), [])
