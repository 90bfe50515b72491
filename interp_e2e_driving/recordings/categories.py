"""The data sets' class names, as ours."""

import re

from interp_e2e_driving.recordings.scan import OTHER

# The first row that has one of a name's words decides. OTHER is for road users that are of none
# of our classes but look much like one. Poles, cones and hedges are in no row, so that a
# detection on one counts as wrong.
_WORDS = (
    (OTHER, "trailer tram train railed misc animal dog stroller wheelchair wheeled mobility rack"),
    (OTHER, "motorcycle motorcyclist motorbike scooter"),
    ("cyclist", "cyclist bicyclist bicycle bike"),
    ("pedestrian", "pedestrian person walker official"),
    ("vehicle", "car van truck bus suv pickup lorry emergency"),
)
_WHOLE_NAMES = {
    "vehicle": "vehicle",
    "regular vehicle": "vehicle",
    "large vehicle": "vehicle",
    "mobile pedestrian sign": None,
    "mobile pedestrian crossing sign": None,
}


def category(name: str) -> str | None:
    """Our class for a name such as 'Van' or 'vehicle.bus.rigid'; None for no road user."""
    words = re.findall("[a-z]+", name.lower())
    if " ".join(words) in _WHOLE_NAMES:
        return _WHOLE_NAMES[" ".join(words)]
    for ours, theirs in _WORDS:
        if set(words) & set(theirs.split()):
            return ours
    return OTHER if "vehicle" in words else None
