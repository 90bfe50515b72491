"""The agent that learns in, and plans in, a model of its own."""
