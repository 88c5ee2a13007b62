"""Turns a table's jobs into the schedule that goes to the floor.

`layout` states them for the solver and for `tardy_core.arranging`, in an order of their own.
`schedule` solves and arranges them, once `holds` has fixed the frozen and the overdue ones.
"""
