"""Tardy's solver for parallel machines and set-ups. `auto.py` is where a solve starts."""
