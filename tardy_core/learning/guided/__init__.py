"""The method `guided`: a network orders the jobs for each of a few insertion passes."""
