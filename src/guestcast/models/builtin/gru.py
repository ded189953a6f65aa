"""The ensemble's pretrained GRU, alone."""

from guestcast.models.recurrent import RecurrentNetworks

FORECASTER = RecurrentNetworks(members=("gru",))
