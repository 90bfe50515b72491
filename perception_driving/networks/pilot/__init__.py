"""The head that plans a path and a speed on a bird's-eye model."""
