"""Reads OpenDRIVE. Lanes get the file's own shapes, and SUMO adds only the rules of the road.

Until `network.py`, points are complex numbers in the file's frame, whose y is to the left.
"""
