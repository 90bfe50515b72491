"""A stand-in for ManiSkill 3.0.1, which can run batches without a GPU."""
