"""Reinforcement learning: one job, and one builder for each agent."""
