"""The base of every error that users can correct. It lives here so that all packages reach it."""


class InputError(ValueError):
    """A bad value, file or folder. The message names the field, the value and the remedy.

    Commands print it without a traceback.
    """
