"""Box decoding, matching and tracking, in NumPy."""
