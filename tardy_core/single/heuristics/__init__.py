"""Ways to build a good sequence, and to improve one."""
