"""Says why a job is late, when it can be promised, and what it would cost to have it on time.

`explain` joins `promises`, or `shop_promises`, and `reasons`, which finds overloaded periods with
`overload`. `sequencing` is the exact test with set-ups. `bottleneck` names the machine that is most
wanted. `what_if` solves again with one job required.
"""
