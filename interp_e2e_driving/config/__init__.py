"""Gin files, the settings of a run, the simulators' loaders, and the list of bindings."""
