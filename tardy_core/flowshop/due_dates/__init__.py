"""Orders a line that has releases or due dates: the least late weight, then the least makespan.

`auto` runs the rounds. `annealing` improves orders by `ruin_and_recreate` on a `sequence`;
`relaxations` and `branch_and_bound` prove; `arranging` chooses among equal orders; `plain`
turns to the solver for no dates where few bind.
"""
