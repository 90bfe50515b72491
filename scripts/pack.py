#!/usr/bin/env python3
from _launch import launch

launch("perception_driving.tools.pack")
