"""The stored tables. Any `Table` that a module here defines becomes a view."""
