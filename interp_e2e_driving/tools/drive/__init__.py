"""`drive.py`: scores an agent on the CARLA leaderboard's routes."""
