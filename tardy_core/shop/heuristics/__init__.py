"""Ways to build a good schedule, and to improve one."""
