"""Raw downloads, and the tables of frames that stages pass on."""
