"""The agent that trains a perception model while the scripted driver drives."""
