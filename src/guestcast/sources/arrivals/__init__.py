"""Tables of monthly statistics: `detect` guesses a file's Layout once, and `read` follows it strictly."""
