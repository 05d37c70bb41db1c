"""Failures, sorted by what happens next."""


class InputError(Exception):
    """A person must mend a file, setting or argument. The message names the cause and remedy."""


class SourceUnavailable(Exception):
    """An outside service failed. Its data count as missing, and the next poll tries again."""
