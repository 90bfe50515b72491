"""The commands besides `train_eval.py`."""
