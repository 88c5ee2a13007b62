"""Great Expectations suites for generated and labelled data."""
