"""The page that solves a planner's own file. Nothing of the file is written to disk."""
