"""A rule-based driver that reads the simulator's truth.

Points and headings are complex numbers here: x + iy, so that `1j * heading` points to the right.
"""
