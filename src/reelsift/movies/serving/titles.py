"""Find the film that a person means: "the godfather" is "Godfather, The (1972)"."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process, utils

from reelsift.errors import NotFoundError

ARTICLES = "the|a|an|le|la|les|l|il|el|los|las|der|die|das"
YEAR = re.compile(r"(?<=\S)\s+\(?((?:18|19|20)\d\d)\)?\s*$")
SURE, CLEAR_LEAD, PLAUSIBLE = 85, 7, 65
SHORTLIST, MOST_CANDIDATES = 500, 8


def find(query: str, titles: Sequence[str], ids: Sequence[str], ratings: Sequence[int]) -> int:
    """The index of the one film meant, or an error that lists the candidates."""
    if titles.count(query) == 1:
        return titles.index(query)
    name, year = _split_year(query)
    likeness = {
        film: _likeness(query, name, year, titles[film]) for film in _shortlist(name, titles)
    }
    ranked = sorted(likeness, key=lambda film: (-likeness[film], -ratings[film], film))
    ranked = [film for film in ranked if likeness[film] >= PLAUSIBLE]
    if not ranked:
        raise NotFoundError(f"No film has the id or title {query!r}. Try fewer words of the title.")
    best = ranked[0]
    # Some catalogues list one film twice; the copy with more ratings stands for both.
    rival = max((likeness[film] for film in ranked if titles[film] != titles[best]), default=0)
    lead = likeness[best] - rival
    if likeness[best] >= SURE and lead >= (1 if likeness[best] >= 100 else CLEAR_LEAD):
        return best
    candidates = "; ".join(f"{titles[f]} (id {ids[f]})" for f in ranked[:MOST_CANDIDATES])
    raise NotFoundError(f"Which film is {query!r}? Give the id or full title of: {candidates}.")


def _shortlist(name: str, titles: Sequence[str]) -> list[int]:
    """The films whose titles hold the name most nearly; of equals, the shortest."""
    [scores] = process.cdist(
        [_plain(name)],
        titles,
        scorer=fuzz.partial_ratio,
        processor=utils.default_process,
        score_cutoff=PLAUSIBLE,
    )
    best_first = np.lexsort((np.fromiter(map(len, titles), int), -scores))[:SHORTLIST]
    return best_first[scores[best_first] > 0].tolist()


def _likeness(query: str, name: str, year: str | None, title: str) -> float:
    """100 for the same name, a little less for part of it, and less again for a misspelling."""
    if query.casefold() == title.casefold():
        return 101
    full, released = _split_year(title)
    # A year that is not the film's may be part of its name, as in "Blade Runner 2049".
    wanted = _plain(name if year in (None, released) else query)
    aliases = [_plain(alias) for alias in [full, *re.split(r"[()]|a\.k\.a\.", full)]]
    if wanted and wanted in aliases:
        return 100
    if query.strip().isdigit():  # an id that the release lacks must not find "Apollo 13"
        return 0
    within = any(f" {wanted} " in f" {alias} " for alias in aliases)
    return max(SURE + 5 if within else 0, *(fuzz.ratio(wanted, alias) for alias in aliases))


def _split_year(title: str) -> tuple[str, str | None]:
    year = YEAR.search(title)
    return (title[: year.start()], year[1]) if year else (title, None)


def _plain(name: str) -> str:
    """Without case, accents, punctuation, or an article at either end."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("&", " and ").strip())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    bare = re.sub(rf",\s*({ARTICLES})'?$|^({ARTICLES})(\s+|')(?=\w)", "", bare)
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", bare)))
