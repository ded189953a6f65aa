"""The default model: the mean of the pretrained LSTM, Bi-LSTM and GRU."""

from guestcast.forecasting.prior import MEMBERS
from guestcast.models.recurrent import RecurrentNetworks

FORECASTER = RecurrentNetworks(members=MEMBERS)
