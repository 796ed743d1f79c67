"""Reviews that are live streams. Only `plan` and `keeper` are light enough for the web process."""
