"""The blocks that a page is made of, and how they become Dash components."""
