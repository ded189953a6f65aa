"""Great Expectations suites for a file's rows and for what it would change, and their runner."""
