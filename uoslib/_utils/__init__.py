"""Input checks, tolerances, linear algebra, and the running of long jobs."""
