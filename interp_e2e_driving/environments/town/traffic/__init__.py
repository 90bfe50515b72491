"""SUMO's traffic. libsumo holds one simulation a process, so each world has a child process.

`client` and `messages` run in the user's process, and the other modules in the child. There,
points are complex numbers x + iy in CARLA's frame.
"""
