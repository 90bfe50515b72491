"""OmniGibson scenes and robots."""
