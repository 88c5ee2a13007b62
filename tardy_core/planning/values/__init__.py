"""Reads columns of text as exact integers, and back: the step from cells to values.

    units, numbers -> durations, dates, zones, midnight -> scaling -> times, weights -> orders
    machines -> changeovers -> shop ------------------------------------------------^

A *tick* is the solver's unit, the step that makes all of a table's times, or weights, whole.
`clocks` shows ticks as the user's own times again, and `calendar` maps them to working time.
Throughout, `mark` is the decimal mark, and a `column` beside amounts is where they were read, for
a message about them.
"""
