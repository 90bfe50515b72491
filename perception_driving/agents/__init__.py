"""Agents that learn perception."""
