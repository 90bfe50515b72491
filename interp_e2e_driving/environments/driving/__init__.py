"""The driving task, written once for every world."""
