"""Unzip a source, whichever system zipped it, within the limits and inside one folder."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from reelsift.errors import InvalidDataError
from reelsift.files import emptied
from reelsift.sources import folders, limits

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
ENCRYPTED = 0x1
CLASHING_NAMES = (FileExistsError, IsADirectoryError, NotADirectoryError)


def unpack(path: Path, into: Path) -> Path:
    """The file or folder to load: a zip's contents, or anything else as it is."""
    if not _is_zip(path):
        return path
    folder = emptied(into / "unzipped")
    try:
        with zipfile.ZipFile(path) as archive:
            if folders.WORKBOOK_MEMBERS & set(archive.namelist()):
                return path
            for member, place in _places(archive, path).items():
                target = folder / place
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("wb") as file:
                    shutil.copyfileobj(packed, file, 1 << 20)
    except NotImplementedError:
        raise InvalidDataError(
            f"{path.name} is compressed by an unusual method. Unzip it, and give the folder."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, *CLASHING_NAMES):
        raise InvalidDataError(
            f"{path.name} is a damaged or incomplete zip. Download or zip it again."
        ) from None
    return folder


def _is_zip(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def _places(archive: zipfile.ZipFile, path: Path) -> dict[zipfile.ZipInfo, Path]:
    """Where each file goes. zipfile stops at the declared sizes, so the limits can trust them."""
    members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
    limits.check_files(path.name, len(members))
    limits.check_unzipped(path.name, path.stat().st_size, sum(m.file_size for m in members))
    if any(member.flag_bits & ENCRYPTED for member in members):
        raise InvalidDataError(f"{path.name} needs a password. Unzip it, and give the folder.")
    places = {}
    for member in members:
        place = PureWindowsPath(member.filename)  # splits at both kinds of slash
        if place.anchor or ".." in place.parts:
            raise InvalidDataError(
                f"{path.name} holds {member.filename!r}, which would land outside its folder. "
                "Zip the data again, with relative names."
            )
        places[member] = Path(*place.parts)
    return places
