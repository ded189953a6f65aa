"""The former names of `guestcast.models`."""

from guestcast.models import DamagedModelError, fit, predict, pretrained
from guestcast.models import outlier_notes as notes_on
from guestcast.models import suspected_outliers as doubted

__all__ = ["DamagedModelError", "doubted", "fit", "notes_on", "predict", "pretrained"]
