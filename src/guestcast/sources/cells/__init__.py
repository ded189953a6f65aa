"""Files as grids of text, and text as numbers, dates and months."""
