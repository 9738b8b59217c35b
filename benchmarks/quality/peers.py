"""The peers of reelsift's lists, and the judge of them all. None of it uses reelsift's code."""

from itertools import islice, product

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

Lists = dict[int, list[int]]
LIKED_FROM = 4
GRID = {
    "factors": (32, 64, 128),
    "regularization": (5, 20, 60),
    "alpha": (1, 3, 10),
    "likes_only": (False, True),
}


def ndcg(lists: Lists, relevant: pd.DataFrame) -> np.ndarray:
    """nDCG@10 of each user with relevant rows. The ideal list has min(10, those rows) hits."""
    gains = 1 / np.log2(np.arange(2, 12))
    return np.array(
        [
            sum(
                gain
                for gain, film in zip(gains, lists.get(user, []), strict=False)
                if film in films
            )
            / gains[: len(films)].sum()
            for user, films in relevant.groupby("user_id")["item_id"].agg(set).items()
        ]
    )


def lead(ours: np.ndarray, theirs: np.ndarray) -> str:
    """The ratio of two sets of scores for the same users."""
    error = np.std(ours - theirs) / np.sqrt(len(ours)) / theirs.mean()
    return f"{ours.mean() / theirs.mean():.3f} ×, standard error {error:.3f}"


def likes(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["rating"] >= LIKED_FROM]


def trending(train: pd.DataFrame) -> Lists:
    """The most liked films, a like counting half for every 5% of the ratings that came later."""
    fresh = train.assign(weight=0.5 ** ((1 - train["timestamp"].rank(pct=True)) / 0.05))
    chart = likes(fresh).groupby("item_id")["weight"].sum().sort_values(ascending=False).index
    return {
        user: list(islice((film for film in chart if film not in seen), 10))
        for user, seen in train.groupby("user_id")["item_id"].agg(set).items()
    }


def tuned_implicit(fitting: pd.DataFrame, validation: pd.DataFrame) -> Lists:
    """`implicit`'s ALS with the GRID's best settings on the validation rows, refitted on both."""
    grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    best = max(
        grid, key=lambda options: ndcg(_implicit(fitting, **options), likes(validation)).mean()
    )
    return _implicit(pd.concat([fitting, validation]), **best)


def _implicit(train: pd.DataFrame, likes_only: bool, **options: float) -> Lists:
    (rows, users), (columns, films) = (pd.factorize(train[c]) for c in ("user_id", "item_id"))
    seen = sparse.csr_matrix((np.ones(len(train), np.float32), (rows, columns)))
    liked = sparse.csr_matrix((np.float32(train["rating"] >= LIKED_FROM), (rows, columns)))
    liked.eliminate_zeros()
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(**options, iterations=10, random_state=0)
        model.fit(liked if likes_only else seen, show_progress=False)
        picks, _ = model.recommend(np.arange(len(users)), seen)
    return dict(zip(users, films.to_numpy()[picks].tolist(), strict=True))
