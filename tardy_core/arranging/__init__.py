"""Chooses among the schedules of one late weight, and minimises weighted lateness.

They start in `phases.py` and `tardiness.py`. `problem.py` says what a schedule is judged by,
`sequences.py` keeps one timed while it changes, and `moves.py`, `annealing.py` and `dispatching.py`
improve it. `lagrangian.py` and `branch_and_bound.py` bound the weighted lateness.
"""
