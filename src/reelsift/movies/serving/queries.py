"""Ask a release: lists, histories, neighbours and stars. Needs no Java."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from math import isnan
from pathlib import Path

import numpy as np
import pyarrow as pa

from reelsift.answers import Answer, Question
from reelsift.errors import AmbiguousError, NotFoundError
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.serving import scales
from reelsift.movies.serving.catalogue import Catalogue
from reelsift.movies.serving.model import Model
from reelsift.movies.serving.stored import Picks
from reelsift.releases.erased import Erased

LONG_HISTORY = 2000  # items: so many may take other kernels than a few do


class Recommender:
    def __init__(self, folder: Path, *, ids_win: bool = True) -> None:
        """Without `ids_win`, a name that is one film's id and another's title is a question."""
        self.model = Model.open(folder)
        self.catalogue = Catalogue(folder / "items.parquet", self.model.items)
        self._find = partial(self.catalogue.find, ids_win=ids_win)
        self._erased = Erased(folder.parent)

    @property
    def any_user(self) -> str:
        counts = chain.from_iterable(picks.counts for picks in self.model.lists[:-1])
        listed = (self.model.users.texts([user])[0] for user, count in enumerate(counts) if count)
        return next((user for user in listed if user not in self._erased), "")

    def warm(self) -> None:
        """Load and build all that a first query of each kind would wait for."""
        self.catalogue.build_indexes()
        [user], item = self.model.users.texts([0]), self.catalogue.ids[0]
        for question in (
            Question(10, user),
            Question(10, user, recent=[item]),
            Question(10, user, recent=self.catalogue.ids[:LONG_HISTORY]),
            Question(10, user, exclude=[item]),
            Question(10, liked=[item]),
            Question(10),
        ):
            self.recommend(question)
        self.similar(item, 10)

    def recommend(self, question: Question) -> Answer:
        """Filters apply before the cut, so the list is full whenever `n` films are eligible."""
        answer, ids, titles = Answer(), self.catalogue.ids, self.catalogue.titles
        picks = self._picks(question, answer)
        personal = bool(picks.personal)
        columns = picks.items.tolist(), picks.stars.tolist()
        answer += [
            {
                "rank": rank,
                "item_id": ids[item],
                "title": titles[item],
                "stars": None if isnan(stars) else stars,
                "personal": personal,
                "because": titles[because] if because >= 0 else None,
            }
            for rank, (item, stars, because) in enumerate(
                zip(*columns, picks.because.tolist(), strict=True), start=1
            )
        ]
        return answer

    def history(self, user_id: str, n: int) -> Answer:
        if (user := self._user(user_id)) == UNKNOWN:
            raise NotFoundError(f"The live release has no user {user_id!r}. Check the id.")
        items, ratings = self.model.history(user)
        # Of equal ratings the best known comes first; of unrated films, the latest.
        ties = np.where(np.isnan(ratings), np.arange(len(items)), self._counts[items])
        best = np.lexsort((-ties, -ratings))[:n]
        return Answer(
            self.catalogue.named(item) | {"rating": None if isnan(rating) else rating}
            for item, rating in zip(items[best].tolist(), ratings[best].tolist(), strict=True)
        )

    def similar(self, name: str, n: int, to: str | None = None) -> Answer:
        answer = Answer()
        item = self._take(name, self._find(name), answer)
        if to is None:
            pairs = list(zip(*self.model.similar(item, n), strict=True))
        else:
            other = self._take(to, self._find(to), answer)
            pairs = [(other, self.model.similarity(item, other))]
        answer += [
            self.catalogue.named(other) | {"similarity": round(float(cosine), 4)}
            for other, cosine in pairs
        ]
        return answer

    def search(self, query: str, n: int) -> Answer:
        return Answer(map(self.catalogue.described, self.catalogue.search(query, n)))

    def predict(self, pairs: pa.Table) -> Answer:
        users, items = pairs["user_id"].to_pylist(), pairs["item_id"].to_pylist()
        times = np.array(pairs["timestamp"].to_pylist(), float)
        indexes = np.where(self._erased.among(users), UNKNOWN, self.model.users.find(users))
        stars = self.model.stars(indexes, self.model.items.find(items), times)
        return Answer(
            {"user_id": user, "item_id": item, "stars": round(predicted, 4)}
            for user, item, predicted in zip(users, items, stars.tolist(), strict=True)
        )

    @property
    def _counts(self) -> np.ndarray:
        return self.model.outline.item_counts

    def _user(self, user_id: str) -> int:
        user = self.model.users.index(user_id)
        if user == UNKNOWN and user_id != user_id.strip():
            return self._user(user_id.strip())
        return UNKNOWN if user_id in self._erased else user

    def _picks(self, question: Question, answer: Answer) -> Picks:
        n = min(question.n, len(self.catalogue))
        if question.user is None:
            history = self._fold_in(question, answer)
        else:
            if (user := self._user(question.user)) == UNKNOWN:
                answer.notes.append(f"The release knows no user {question.user!r}.")
            is_plain = not (question.recent or question.genre or question.where or question.exclude)
            if is_plain and n <= self.model.outline.top_n:  # most requests: they need no history
                return self.model.stored(user, n)
            history = self.model.user_history(user)
        if question.recent and (items := self._items(question.recent, answer, ask=False)):
            history = self.model.extended(history, items)
        return self.model.picks(history, n, self._filter(question, answer))

    def _fold_in(self, question: Question, answer: Answer) -> History:
        """Someone known only by a table of their ratings, some films they like, or both."""
        rows = [] if question.ratings is None else self._own(question.ratings, question, answer)
        liked = self._items(question.liked, answer)
        rows += [(item, self.model.max_rating, None) for item in liked]
        if rows:
            return self.model.fold_in(*zip(*rows, strict=True))
        if answer.skipped and not question.recent:
            others = len(answer.skipped) - 1
            raise NotFoundError(
                answer.skipped[0]["reason"]
                + (f" Nor was any of the other {others:,} found." if others else "")
                + " Look it up with `reelsift search`."
            )
        return self.model.cold_user()

    def _own(self, table: pa.Table, question: Question, answer: Answer) -> list[tuple]:
        """The item, rating and time of each row whose film is found."""
        low, high = self.model.min_rating, self.model.max_rating
        ratings = np.array(table["rating"].to_pylist(), float)
        top = question.out_of or scales.top_of_scale(ratings, low, high)
        ratings = scales.rescaled(ratings, top, low, high)
        if top != high:
            answer.notes.append(
                f"The ratings were read as out of {top:g}, and rescaled to run from {low:g} to "
                f"{high:g}. If they are on another scale, give its top with --out-of."
            )
        rows, found = table.to_pylist(), []
        are_ids = 2 * sum(self.catalogue.by_id(row["item"]) != UNKNOWN for row in rows) > len(rows)
        for row, rating in zip(rows, ratings.tolist(), strict=True):
            try:
                item = self.catalogue.in_file(row["item"], row["year"], among_ids=are_ids)
                found.append((self._take(row["item"], item, answer), rating, row["timestamp"]))
            except NotFoundError as error:
                answer.skipped.append({"asked": row["item"], "reason": str(error)})
        return found

    def _filter(self, question: Question, answer: Answer) -> np.ndarray | None:
        if not (question.genre or question.where or question.exclude):
            return None
        allowed = np.ones(len(self.model.items), bool)
        if question.genre:
            allowed &= self.catalogue.in_genre(question.genre)
        for condition in question.where:
            allowed &= self.catalogue.having(condition)
        for item in self._items(question.exclude, answer):
            allowed[self.catalogue.copies(item)] = False
        return allowed

    def _items(self, names: Sequence[str], answer: Answer, *, ask: bool = True) -> list[int]:
        """Unknown films are skipped. A doubtful one is a question if we may `ask`, else skipped."""
        items = []
        for name in chain.from_iterable(map(self.catalogue.split, names)):
            try:
                items.append(self._take(name, self._find(name), answer))
            except NotFoundError as error:
                if ask and isinstance(error, AmbiguousError):
                    raise
                answer.skipped.append({"asked": name, "reason": str(error)})
        return items

    def _take(self, name: str, item: int, answer: Answer) -> int:
        answer.took.append({"asked": name, **self.catalogue.named(item)})
        return item
