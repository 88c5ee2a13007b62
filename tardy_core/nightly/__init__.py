"""The nights, free of Prefect: the inbox, what can be learnt from it, and the champions."""
