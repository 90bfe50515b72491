"""Where OmniGibson looks for Isaac Sim."""
