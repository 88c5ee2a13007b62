"""A plan as text, a table, JSON or a Gantt chart."""
