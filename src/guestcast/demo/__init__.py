"""A simulated destination and hotel."""
