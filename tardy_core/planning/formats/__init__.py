"""One module a format. Each turns its kind of input into a `Grid` of text."""
