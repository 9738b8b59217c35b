"""Errors meant for people: the first line names the cause and the remedy."""


class ReelsiftError(Exception):
    """Something that trying again will not mend. A run that meets it ends with `status`."""

    status = "failed"


class UsageError(ReelsiftError):
    """A wrong option or setting."""


class NotFoundError(ReelsiftError):
    """No such release, user, film or genre."""


class AmbiguousError(NotFoundError):
    """A name that may mean any of `candidates`, or none of them."""

    def __init__(self, message: str, candidates: list[dict] | None = None) -> None:
        super().__init__(message)
        self.candidates = candidates or []


class UnreadableReleaseError(ReelsiftError):
    """A release is damaged, or is in a newer format."""


class InvalidDataError(ReelsiftError):
    """The data cannot be read, or fails a check."""

    status = "invalid"


class RefusedError(ReelsiftError):
    """The data is valid, but what was made from it must not go live."""

    status = "refused"


class TransientError(ReelsiftError):
    """Something that may pass on a second try, such as a server's 503."""


DISK_FULL = "The disk is full. Free some space where the workspace is, and try again."


def means_disk_full(error: BaseException) -> bool:
    """Told by its words, since it may come from Python, Java or SQLite."""
    return "No space left on device" in str(error) or "disk is full" in str(error)
