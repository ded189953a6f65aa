"""Downloads from addresses and statistics services."""
