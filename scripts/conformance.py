#!/usr/bin/env python3
from _launch import launch

launch("interp_e2e_driving.tools.conformance")
