"""The pages over the warehouse: each is a function from a `Visit` to its blocks."""
