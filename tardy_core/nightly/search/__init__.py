"""Tunes the search of `auto` on the tables that it cannot prove, and holds its trial."""
