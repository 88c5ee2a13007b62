"""The thesis's experiments and its future work. Each is a value, and one flow runs them all."""
