"""Says why a job is late, when it can be promised, and what it would cost to have it on time.

`explain` joins `promises` and `reasons`, which finds overloaded periods with `overload`.
`what_if` solves again with one job required.
"""
