"""Files and feeds, turned into observations or bookings."""
