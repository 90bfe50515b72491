"""Measurements behind `scripts/benchmark.py`, one module per subcommand."""
