"""All SQL: the working database, its migrations and the published copy."""
