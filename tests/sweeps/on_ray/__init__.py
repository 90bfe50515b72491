"""Run by test_ray.py, each in a process of its own."""
