import sys
import warnings


class Error(RuntimeError):
    """The gpuprep program failed or refused. The message is its own."""


class BadImageWarning(UserWarning):
    """A file was left out. `Loader.bad` lists them all."""


class DeviceWarning(UserWarning):
    """The CPU is doing the work that the trainer's GPU was meant to do."""


def printable(text: str) -> str:
    """File names may hold control characters, and bytes that are not UTF-8."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Blames the nearest caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), category, stacklevel=level)
