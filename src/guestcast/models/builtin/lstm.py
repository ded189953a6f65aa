"""The ensemble's pretrained LSTM, alone."""

from guestcast.models.recurrent import RecurrentNetworks

FORECASTER = RecurrentNetworks(members=("lstm",))
