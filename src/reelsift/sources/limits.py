"""How much a source may hold. The largest MovieLens edition is 0.24 GB, and 0.96 GB unzipped."""

from reelsift.errors import InvalidDataError

SOURCE_BYTES = 20 * 10**9
UNZIPPED_BYTES = 50 * 10**9
UNZIPPED_RATIO = 200
ANY_RATIO_BYTES = 50 * 10**6  # a small file may be as repetitive as it likes
FILES = 100_000
MAIL_BYTES = 50 * 10**6
FIELD_CHARACTERS = 1_000_000


def check_size(name: str, size: int) -> None:
    if size > SOURCE_BYTES:
        raise InvalidDataError(
            f"{name} is over the limit of {SOURCE_BYTES / 1e9:g} GB for a source. "
            "Compress it, or leave out the columns and files that are not needed."
        )


def check_unzipped(name: str, zipped: int, unzipped: int) -> None:
    if unzipped > UNZIPPED_BYTES:
        limit = f"{UNZIPPED_BYTES / 1e9:g} GB"
    elif unzipped > max(ANY_RATIO_BYTES, UNZIPPED_RATIO * zipped):
        limit = f"{UNZIPPED_RATIO} times its size"
    else:
        return
    raise InvalidDataError(
        f"{name} unzips to more than the limit of {limit}. "
        "If it really holds your data, unzip it yourself and give that as the source."
    )


def check_files(name: str, count: int) -> None:
    if count > FILES:
        raise InvalidDataError(
            f"{name} holds more than the limit of {FILES:,} files. "
            "Give a source that holds only the data, in fewer parts."
        )


def check_mail(name: str, size: int) -> None:
    if size > MAIL_BYTES:
        raise InvalidDataError(f"{name} is over the limit of {MAIL_BYTES / 1e6:g} MB for a mail.")


def check_field(name: str, line: int, characters: int) -> None:
    if characters > FIELD_CHARACTERS:
        raise InvalidDataError(
            f"Line {line:,} of {name} is over the limit of {FIELD_CHARACTERS:,} characters. "
            "Shorten it, or check that the file is a table."
        )
