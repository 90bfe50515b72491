"""Scores and pictures of a perception model."""
