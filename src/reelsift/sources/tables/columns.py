"""Which column holds what: by the names in a header, or failing that by the look of the rows."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from reelsift.errors import InvalidDataError

Rows = list[list[str]]
Positions = dict[str, int]  # role -> column, from 0

NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Role:
    name: str
    usual: str  # header names, likeliest first, lower-case and without punctuation; *id is any id
    required: bool = True
    setting: str | None = None
    chosen: str | None = None  # the setting's value: a header name, or a position from 1

    def find(self, header: Sequence[str]) -> int | None:
        if self.position is not None:
            return None
        keys = [key(name) for name in header]
        names = [key(self.chosen)] if self.chosen else self.usual.split()
        if self.usual.endswith("*id"):
            names += [name for name in keys if name.endswith("id")]
        return next((keys.index(name) for name in names if name in keys), None)

    def answers_to(self, name: str) -> bool:
        return key(name) in self.usual.split() or (self.find([name]) is not None)

    @property
    def position(self) -> int | None:
        number = re.fullmatch(r"[1-9]\d*", self.chosen or "")
        return int(number[0]) - 1 if number else None

    @property
    def needed(self) -> bool:
        return self.required or bool(self.chosen)


@dataclass(frozen=True)
class Shape:
    """A kind of table: its roles, and how to know them where there is no header."""

    what: str
    roles: tuple[Role, ...]
    guess: Callable[[Rows], Positions | None]
    free_text: str | None = None  # as the last column, this role takes the rest of the line
    private: bool = False  # a row taken for a header may be a message, so never quote one
    may_be_bare: bool = False  # the file may be no table, but one text a line
    remedy: str = ""
    unused_hint: str = ""

    @property
    def may_be_lines(self) -> bool:
        """Only the text is needed, so the file may be no table at all."""
        return self.may_be_bare and [r.name for r in self.roles if r.needed] == [self.free_text]

    def named(self, header: Sequence[str]) -> Positions:
        """The roles that a header names. No column serves two."""
        found: Positions = {}
        free = list(header)
        for role in sorted(self.roles, key=lambda role: not role.chosen):
            if (at := role.find(free)) is not None:
                found[role.name], free[at] = at, ""
        return found

    def numbered(self, found: Positions, width: int) -> Positions:
        """`found`, overruled by the settings that give a column by its position."""
        roles = {at: role for role, at in found.items()}
        for role in self.roles:
            if role.position is not None and role.position < width:
                roles = {at: name for at, name in roles.items() if name != role.name}
                roles[role.position] = role.name
        return {role: at for at, role in roles.items()}

    def missing(self, found: Positions) -> list[Role]:
        return [role for role in self.roles if role.needed and role.name not in found]

    def without(self, name: str) -> Shape:
        """This shape with one role that is never found, and so is always null."""
        roles = (Role(name, "", required=False) if r.name == name else r for r in self.roles)
        return replace(self, roles=tuple(roles))

    def requiring(self, role: Role) -> Shape:
        roles = {each.name: each for each in self.roles} | {role.name: replace(role, required=True)}
        return replace(self, roles=tuple(roles.values()))

    def relaxed(self, names: Container[str]) -> Shape:
        """This shape, for a file that need not hold these roles as they are known otherwise."""
        roles = (
            Role(r.name, "" if r.chosen else r.usual, required=False) if r.name in names else r
            for r in self.roles
        )
        return replace(self, roles=tuple(roles))

    def pinned(self, name: str, at: int) -> Shape:
        """This shape with one role given by position, whatever heads that column."""
        roles = (replace(r, chosen=str(at + 1)) if r.name == name else r for r in self.roles)
        return replace(self, roles=tuple(roles))

    def shown(self, positions: Positions, header: Sequence[str] | None) -> dict[str, str]:
        """What a report calls the column of each role."""
        roles = {role.name: role for role in self.roles}
        return {
            name: header[at].strip()
            if header and (not self.private or roles[name].answers_to(header[at]))
            else f"column {at + 1}"
            for name, at in positions.items()
        }

    def complaint(self, file: str, header: Sequence[str], *, is_header: bool) -> InvalidDataError:
        """A row is quoted only if it surely `is_header`: any other may be someone's words."""
        found = self.numbered(self.named(header), len(header))
        role = (self.missing(found) or self.roles)[0]
        wanted = f"column {role.chosen!r}" if role.chosen else f"{role.name} column"
        names = ", ".join(repr(name[:30]) for name in header[:12])
        among = names if is_header and not self.private else f"its {len(header)} column(s)"
        setting = f", or set {role.setting} to its name or number" if role.setting else ""
        return InvalidDataError(
            f"{file} has no {wanted} among {among}. "
            f"Head that column {role.chosen or role.name!r}{setting}.{self.remedy}"
        )


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """A header name, whatever its case, spacing and punctuation, and less a unit or a type."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=\S)\s*\(.*\)\s*$|:(token|float)(_seq)?$|[\W_]", "", plain) or plain.strip()


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"(unnamed\d+)?", key(name)))


def column(rows: Rows, at: int) -> list[str]:
    return [row[at].strip() if at < len(row) else "" for row in rows]


def mostly(test: Callable[[str], object], values: Iterable[str]) -> bool:
    passed = [bool(test(value)) for value in values]
    return 2 * sum(passed) > len(passed)
