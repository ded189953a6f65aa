"""Drift rules and the retraining policy."""
