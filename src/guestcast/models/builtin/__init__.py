"""guestcast's own monthly models. A file here that defines `FORECASTER` is a model of its name."""
