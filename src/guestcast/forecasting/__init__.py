"""Monthly forecasters: frames in, frames out, with no database, network or clock."""
