"""Agents, and the optimizers and model updates that they share."""
