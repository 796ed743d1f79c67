"""The error that every interface shows to the user as it stands."""


class InputError(ValueError):
    """A file, setting or request cannot be used. The message names the cause and the fix."""


class NotFoundError(InputError):
    """The review does not exist, or no longer does."""

    def __init__(self, message: str = "This review does not exist; it may have been deleted."):
        super().__init__(message)


class UnavailableError(RuntimeError):
    """The request is fine but cannot be served just now; the same one may work later."""
