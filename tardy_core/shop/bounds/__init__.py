"""Relaxations that bound the weight which can be on time."""
