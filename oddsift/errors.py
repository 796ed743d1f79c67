"""The error that every interface shows to the user as it stands."""


class InputError(ValueError):
    """A file, setting or request cannot be used. The message names the cause and the fix."""
