"""ManiSkill 3 tasks, one at a time or in batches."""
