"""Monthly statistics as a kind of source."""
