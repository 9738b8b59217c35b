"""Match titles as people write them: "godfather 2" is "Godfather: Part II, The (1974)".

Every name of every item is reduced to a key without case, accents, punctuation or articles. A
query is matched by its key; failing that, as a misspelling; failing that, as part of a name.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

YEAR = re.compile(r"(?<=\S)\s+\(?((?:18|19|20)\d\d)\)?\s*$")
OTHER_NAMES = re.compile(r"[()]|a\.k\.a\.")
SUBTITLE = re.compile(r": | - ")
ARTICLE_LAST = re.compile(r"(?i)(.+), (the|an?|l[eao']|l[eao]s|il|el|der|die|das|une?)\s*$")
ACCENTS_AND_STOPS = re.compile("[\u0300-\u036f'’.]")
WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0eff\u3099\u309a])+")  # with the marks that are letters
DIGITS = re.compile(r"\d+")
NUMBERS = {
    spelling: str(number)
    for spellings in (
        "ii iii iv v vi vii viii ix",
        "two three four five six seven eight nine ten eleven twelve",
    )
    for number, spelling in enumerate(spellings.split(), start=2)
}
ARTICLES = ("the", "a", "an")
SEQUEL_WORDS = ("part", "chapter", "episode", "vol", "volume")

SHORTEST_MISSPELT, SHORTEST_TWICE_MISSPELT, SHORTEST_PART = 6, 14, 7  # letters of a key
BETTER_KNOWN = 3  # times the ratings, for "The Lord of the Rings: …" to put "…Rings" in doubt
PLAUSIBLE = 80  # similarity out of 100, for a mere suggestion
SHORTLIST = 50


@dataclass(frozen=True)
class Match:
    items: list[int]  # the likeliest first
    is_sure: bool = False  # if so, there is one item


class Titles:
    def __init__(
        self,
        titles: Sequence[str],
        years: Sequence[int | None],
        counts: Sequence[int],
        items: Iterable[int],
    ) -> None:
        """An index of `items`. The other arguments have an entry for every item."""
        self._titles, self._counts, self._years = titles, counts, list(years)
        self._named: dict[str, list[int]] = {}
        self._items = sorted(items, key=lambda item: -counts[item])
        self._starts, lines = [0], []
        for item in self._items:
            name, year = _split_year(titles[item])
            if not titles[item].rstrip().endswith(")"):  # as in "Blade Runner 2049"
                name, year = titles[item], None
            self._years[item] = year or years[item]
            words = _words(name)
            for key in {_key(words), *map(_key, map(_words, _other_names(name)))}:
                self._named.setdefault(key, []).append(item)
            lines.append(f" {' '.join(words)} \n")
            self._starts.append(self._starts[-1] + len(lines[-1]))
        self._keys = sorted(self._named)
        self._text = "".join(lines)  # a line of words for each of `_items`

    def match(self, query: str, year: int | None = None, *, whole: bool = False) -> Match:
        """With `whole`, part of a name is taken only if its year agrees."""
        name, written = _split_year(query)
        if written:
            # A year may be part of the name, as in "Blade Runner 2049".
            entire = self._of_year(self._named.get(_key(_words(query)), []), year)
            if entire and not self._of_year(self._named.get(_key(_words(name)), []), written):
                return self._one_of(entire, query)
        words, year = _words(name), written or year
        key = _key(words)
        if not key:
            return Match([])
        if named := self._named.get(key):
            if fitting := self._of_year(named, year):
                rivals = [] if year or whole else self._better_known(key, words, fitting[0])
                return self._one_of([*rivals, *fitting], query)
        elif len(query.split()) == 1 and DIGITS.search(query):
            # It may be an id that the release lacks, which must not find "Apollo 13".
            return Match(self._with_main_title(key))
        return self._match_loosely(words, year, whole)

    def search(self, query: str, n: int) -> list[int]:
        """For a search box: the last word may be unfinished."""
        name, year = _split_year(query)
        words = _words(name)
        if not words:
            return []
        found = [
            *self._named.get(_key(_words(query)), ()),
            *self._named.get(_key(words), ()),
            *islice(self._holding(_significant(words), unfinished=True), max(n, SHORTLIST)),
        ]
        found = found or self.match(query).items
        return sorted(dict.fromkeys(found), key=lambda i: bool(year) and self._years[i] != year)[:n]

    def named(self, name: str) -> list[int]:
        """The items whose title, less its year, is this very text."""
        items = self._named.get(_key(_words(name)), [])
        wanted = name.strip().casefold()
        return [item for item in items if _split_year(self._titles[item])[0].casefold() == wanted]

    def year(self, item: int) -> int | None:
        return self._years[item]

    def _match_loosely(self, words: list[str], year: int | None, whole: bool) -> Match:
        key = _key(words)
        misspelt = self._of_year(self._misspelt(key, words), year)
        if misspelt:
            return Match(misspelt, len(misspelt) == 1)
        holding = list(islice(self._holding(_significant(words)), SHORTLIST))
        fitting = [item for item in holding if year in (None, self._years[item])]
        if len(fitting) == 1 and len(holding) < SHORTLIST and len(key) >= SHORTEST_PART:
            title = self._titles[fitting[0]]
            if _is_run(words, title) and (year or not (whole or _is_sequel(title, key))):
                return Match(fitting, True)
        near = process.extract(
            key, self._keys_from(key[0]), scorer=fuzz.ratio, score_cutoff=PLAUSIBLE, limit=5
        )
        near_items = (item for name, _, _ in near for item in self._named[name])
        return Match(list(dict.fromkeys([*fitting, *holding, *near_items])))

    def _one_of(self, items: list[int], query: str) -> Match:
        letter_for_letter = [
            item
            for item in items
            if YEAR.search(query) and self._titles[item].casefold() == query.strip().casefold()
        ]
        items = letter_for_letter or items
        return Match(items, len(items) == 1)

    def _of_year(self, items: list[int], year: int | None) -> list[int]:
        """Catalogues differ by a year over when a film came out, and some give no year."""
        if year is None:
            return items
        exact = [item for item in items if self._years[item] == year]
        return exact or [item for item in items if abs((self._years[item] or year) - year) <= 1]

    def _better_known(self, key: str, words: list[str], item: int) -> list[int]:
        """Far better known items that have the name as their main title, or as their subtitle."""
        least = BETTER_KNOWN * self._counts[item]
        end = bisect_left(self._items, -least, key=lambda other: -self._counts[other])
        return [
            other
            for other in self._holding(_significant(words), among=end)
            if other not in self._named[key]
            and key in (_key(_words(part)) for part in _parts(self._titles[other]))
        ]

    def _with_main_title(self, key: str) -> list[int]:
        names = islice(self._keys_from(key), SHORTLIST)
        items = dict.fromkeys(item for name in names for item in self._named[name])
        return [item for item in items if _key(_words(_parts(self._titles[item])[0])) == key]

    def _misspelt(self, key: str, words: list[str]) -> list[int]:
        """A slip leaves a word that no title has. Another number or ending is another film."""
        if all(f" {word} " in self._text for word in words):
            return []
        slips = 2 if len(key) >= SHORTEST_TWICE_MISSPELT else 1
        near = process.extract(
            key, self._keys_from(key[0]), scorer=OSA.distance, score_cutoff=slips
        )
        return list(
            dict.fromkeys(
                item
                for name, _, _ in near
                if len(name) >= SHORTEST_MISSPELT
                and DIGITS.findall(name) == DIGITS.findall(key)
                and not (name.startswith(key) or key.startswith(name))
                for item in self._named[name]
            )
        )

    def _keys_from(self, start: str) -> list[str]:
        first, last = (bisect_left(self._keys, start + end) for end in ("", "\U0010ffff"))
        return self._keys[first:last]

    def _holding(
        self, words: list[str], *, unfinished: bool = False, among: int | None = None
    ) -> Iterator[int]:
        """The items whose titles have all the words, best known first, of the `among` best."""
        needles = [f" {word} " for word in words]
        if unfinished:
            needles[-1] = needles[-1].rstrip()
        longest, at = max(needles, key=len), 0
        end = self._starts[-1 if among is None else among]
        while (at := self._text.find(longest, at, end)) >= 0:
            line = bisect_left(self._starts, at + 1) - 1
            at = self._starts[line + 1]
            text = self._text[self._starts[line] : at]
            if all(needle in text for needle in needles):
                yield self._items[line]


def _split_year(title: str) -> tuple[str, int | None]:
    year = YEAR.search(title, max(len(title.rstrip()) - 8, 0))
    return (title[: year.start()], int(year[1])) if year else (title, None)


def _other_names(name: str) -> Iterator[str]:
    """From "Boot, Das (The Boat)": "Boot, Das", "Das Boot", "Boot" and "The Boat"."""
    if "(" in name or "," in name:
        for alias in filter(str.strip, OTHER_NAMES.split(name)):
            yield alias
            if moved := ARTICLE_LAST.match(alias):
                yield from (f"{moved[2]} {moved[1]}", moved[1])


def _parts(title: str) -> list[str]:
    """Its main title and subtitles."""
    return SUBTITLE.split(_split_year(title)[0])


def _is_run(words: list[str], title: str) -> bool:
    """Do the words follow one another in the title?"""
    return f" {' '.join(_significant(words))} " in f" {' '.join(_words(title))} "


def _is_sequel(title: str, key: str) -> bool:
    """Is the title that name followed by a number or a subtitle?"""
    name = _parts(title)[0]
    unnumbered = takewhile(lambda word: not NUMBERS.get(word, word).isdigit(), _words(name))
    return _key([word for word in unnumbered if word not in SEQUEL_WORDS]) == key


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name.casefold()).replace("&", " and ")
    # A name such as "$" has no letters, and is its own word.
    return WORD.findall(ACCENTS_AND_STOPS.sub("", plain)) or plain.split()


def _significant(words: list[str]) -> list[str]:
    """Without an English article at either end. "Die" and "La" may be words of the name."""
    if len(words) > 1 and words[0] in ARTICLES:
        return words[1:]
    return words[:-1] if len(words) > 1 and words[-1] == "the" else words


def _key(words: list[str]) -> str:
    """Without spaces, as people differ over "Spider-Man", and with "Part II" as "2"."""
    words = _significant(words)
    if "part" in words[1:-1]:
        words = [words[0], *(word for word in words[1:-1] if word != "part"), words[-1]]
    return "".join([NUMBERS.get(word, word) for word in words])
