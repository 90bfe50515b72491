"""The bird's-eye models: the grid latent, and the single-frame detector that shares its parts."""
