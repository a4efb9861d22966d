"""Failures that users can act on. The command prints the message and exits with the status."""


class ClicksiftError(Exception):
    exit_status = 1


class DataError(ClicksiftError, ValueError):
    """The input or the stored data is at fault."""


class UsageError(ClicksiftError, ValueError):
    """The call or the settings are at fault."""

    exit_status = 2
