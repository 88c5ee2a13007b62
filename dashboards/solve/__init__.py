"""The page that solves a planner's own file. It writes only what is added to the inbox."""
