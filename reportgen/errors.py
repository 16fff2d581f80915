"""Every failure that the product expects, each worded for the person who has to act on it."""

from collections.abc import Iterable


class ReportgenError(Exception):
    """The root of all expected failures. The command line prints one without a traceback and exits 2."""


class UsageError(ReportgenError):
    """The request cannot be carried out as it was given."""


class ConfigError(ReportgenError):
    """The config or the notes are wrong. `problems` holds each mistake as `FILE:LINE: what is wrong`."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(self.problems))


class CannotCheck(ReportgenError):
    """A measurement could not be taken. It becomes the `error` outcome of the checks that needed it."""


class StateError(ReportgenError):
    """History or a receipt cannot be read or written."""
