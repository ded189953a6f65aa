"""Great Expectations suites, one per dataset, and their runner."""
