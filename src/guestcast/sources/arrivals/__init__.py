"""Publishers' tables as monthly series."""
