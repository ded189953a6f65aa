"""Hotel demand from the bookings held."""
