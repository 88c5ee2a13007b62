"""Tardy's solver for one machine. `auto.py` is where a solve starts."""
