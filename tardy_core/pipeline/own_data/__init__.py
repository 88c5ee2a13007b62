"""A researcher's own data sets: reading, importing, exporting, and fitting a run to one."""
