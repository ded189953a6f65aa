"""The Python interface. `guestcast` exports its names, and the commands call it."""
