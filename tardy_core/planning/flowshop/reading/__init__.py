"""Reads a file as flow shops.

`sources` reads a table, with `columns` to say what each of its columns is, or leaves one with a
row an operation to `operations`, and a benchmark file to `matrices`. `dates` adds releases, due
dates and weights, from the columns that `roles` finds.
"""
