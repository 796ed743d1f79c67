"""The workspace that pages call, and the worker process behind it that holds the models."""
