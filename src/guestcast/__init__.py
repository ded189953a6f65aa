"""Scheduled forecasts of arrivals and hotel demand."""
