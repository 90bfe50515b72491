"""The names of the driving task's observations, and the columns of its vectors."""

HEIGHTS = "heights"  # the lidar's points in slices of height
INTERVAL = "interval"  # (1,): seconds since the last frame; the usual time in a drive's first
VEHICLES = "vehicles"  # the truth for scoring
OBJECTS = "objects"  # the same for every class
LABELLED = "labelled"  # (P, P, 1) uint8: 1 in the label cells where objects are labelled
RECORDED = "recorded"  # (5,) uint8: 1 for each of `RECORDED_FLAGS` that this frame really has

# All that a deployed model may read, with a rig's further cameras: see `is_sensor`.
SENSORS = ("camera", "lidar", "odometry", HEIGHTS, INTERVAL)
IMAGES = ("camera", "lidar", "roadmap", "birdeye")
PIXOR_LABELS = ("vh_clas", "vh_regr", "pixor_state")
DEFAULT_CHANNELS = (*IMAGES, "state", *PIXOR_LABELS, "odometry")
# The others are made only when `obs_channels` names them.
CHANNELS = (*DEFAULT_CHANNELS, VEHICLES, HEIGHTS, INTERVAL, OBJECTS, LABELLED, RECORDED)
FROM_LIDAR = ("lidar", HEIGHTS, VEHICLES, OBJECTS)  # the last two count its hits
# What a data set always says besides: its pace, and which of its labels and sensors count.
OF_ANY_RECORDING = (OBJECTS, LABELLED, RECORDED, INTERVAL)

# On a leaderboard route, an agent is told these. `speed` is (1,) in m/s, `target_point` (2,) in the
# ego frame, and `command` (6,) with a 1 at the index into `COMMANDS`.
GUIDANCE = ("speed", "target_point", "command")
COMMANDS = ("left", "right", "straight", "follow_lane", "change_left", "change_right")
# A label, (5,): 1 for red, amber, green or a stop sign at the next stop line; then the metres from
# the front bumper to that line. All are 0 if there is none within `SIGNAL_RANGE_M`.
SIGNAL = "signal"
SIGNAL_RANGE_M = 40.0
# A label, (12, 2): the line that the expert wants to drive, in the ego frame, at `PATH_STATIONS_M`
# along it. It is the lane's middle, or a way round an obstacle, however far from it the ego is.
EXPERT_PATH = "expert_path"
PATH_STATIONS_M = tuple(range(2, 25, 2))
ROUTE_CHANNELS = (*GUIDANCE, SIGNAL, EXPERT_PATH)
# A label, (2,): the acceleration and steer that the expert would choose now, whoever has driven.
EXPERT_ACTION = "expert_action"
# No recording has these, and no agent may see them.
DRIVING_LABELS = (SIGNAL, EXPERT_ACTION, EXPERT_PATH)

CLASSES = ("vehicle", "pedestrian", "cyclist")
RECORDED_FLAGS = ("camera", "roadmap", "pose", "odometry", "action")

# The slices of `heights`, in metres over the ground. The first is the ground itself.
HEIGHT_EDGES_M = (-0.25, 0.25, 0.6, 1.0, 1.4, 1.8, 2.3, 3.1, 4.5)
HEIGHT_CHANNELS = len(HEIGHT_EDGES_M) - 1

# Columns of `vehicles`, in the ego frame.
VEHICLE_PRESENT = 0  # 1, or 0 in a row of padding
VEHICLE_ID = 1
VEHICLE_BOX = slice(2, 7)  # x, y, yaw, half length, half width
VEHICLE_VELOCITY = slice(7, 9)  # m/s over the ground, along the ego's axes
VEHICLE_LIDAR_HITS = 9  # points of this sweep on the vehicle; 0 means that it is hidden
VEHICLE_COLUMNS = 10

# Columns of `objects`: those of `vehicles`, and then these.
OBJECT_CLASS = 10  # an index into `CLASSES`
OBJECT_IGNORE = 11  # 1 if finding it is neither right nor wrong
OBJECT_VELOCITY_UNKNOWN = 12  # 1 if the velocity's columns mean nothing
OBJECT_COLUMNS = 13


def is_camera(key: str) -> bool:
    """Whether an observation is a camera's: `camera`, or `camera_<name>` for a further one."""
    return key == "camera" or key.startswith("camera_")


def is_sensor(key: str) -> bool:
    """Whether a deployed model may read an observation."""
    return key in SENSORS or is_camera(key)
