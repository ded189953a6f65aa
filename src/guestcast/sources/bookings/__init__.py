"""Reservation exports as bookings."""
