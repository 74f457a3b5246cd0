"""The errors that reach a user as a message, never as a traceback."""


class UnhintError(Exception):
    """Something that the user can put right. The command exits with status 2."""


class InputError(UnhintError):
    """A file or a setting is wrong. The message names the file, the place and the cause."""


class ModelError(UnhintError):
    """A provider rejected the key, the model or a parameter, so every call would fail."""
