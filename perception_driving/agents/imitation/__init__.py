"""The agent that learns to drive routes from the expert."""
