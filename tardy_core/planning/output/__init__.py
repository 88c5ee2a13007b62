"""Shows a plan as text, a table, JSON or a Gantt chart.

`report`, `schedule_table`, `json_document`, `chart` and `files` take a `Plan`.
`wording`, `writers` and `gantt` know no problem, and serve flow shops and the dashboard too.
"""
