"""The CARLA leaderboard's task, over any world: routes, their rules and their scores."""
