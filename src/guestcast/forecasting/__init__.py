"""The monthly models' machinery: arrays and frames in and out, with no database, network or clock."""
