"""Tests on real Ray. ../test_ray.py runs them, in a network namespace where it can."""
