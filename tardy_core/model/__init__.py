"""The one-machine problem as data: instances, options, results, and the checker."""
