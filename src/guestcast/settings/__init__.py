"""What guestcast.toml can say. These modules import nothing heavier than pydantic."""
