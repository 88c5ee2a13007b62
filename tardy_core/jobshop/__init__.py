"""Tardy's solver for jobs with predecessors. `auto.py` is where a solve starts.

A *target* is a job that has weight or is required. It runs with all that must end before it; the
other jobs are left out, and go into the gaps afterwards.
"""
