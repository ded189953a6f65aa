"""The ensemble's pretrained Bi-LSTM, alone."""

from guestcast.models.recurrent import RecurrentNetworks

FORECASTER = RecurrentNetworks(members=("bilstm",))
