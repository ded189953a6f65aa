"""The pretrained weights that every network starts from, and the recipe that builds them."""

MEMBERS = ("lstm", "bilstm", "gru")
