"""The names of the driving task's observations, and the columns of its vectors."""

SENSORS = ("camera", "lidar", "odometry")  # all that a deployed model may read
IMAGES = ("camera", "lidar", "roadmap", "birdeye")
PIXOR_LABELS = ("vh_clas", "vh_regr", "pixor_state")
DEFAULT_CHANNELS = (*IMAGES, "state", *PIXOR_LABELS, "odometry")
VEHICLES = "vehicles"  # the truth for scoring; made only when `obs_channels` names it
CHANNELS = (*DEFAULT_CHANNELS, VEHICLES)

# Columns of `vehicles`, in the ego frame.
VEHICLE_PRESENT = 0  # 1, or 0 in a row of padding
VEHICLE_ID = 1
VEHICLE_BOX = slice(2, 7)  # x, y, yaw, half length, half width
VEHICLE_VELOCITY = slice(7, 9)  # m/s over the ground, along the ego's axes
VEHICLE_LIDAR_HITS = 9  # points of this sweep on the vehicle; 0 means that it is hidden
VEHICLE_COLUMNS = 10
