"""TF-Agents policies."""
