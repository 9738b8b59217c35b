"""Our kernel beside `implicit`'s on one core: the same matrix, rank, ridge, sweeps and steps."""

import numpy as np
import pyarrow.csv
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.speed.jobs.our_als import RANK, RIDGE, untrained
from benchmarks.speed.meter import phase
from reelsift.movies.data.csr import Block

SWEEPS = 3


def main(ratings_file: str) -> None:
    users, items, ratings = (c.to_numpy() for c in pyarrow.csv.read_csv(ratings_file).columns[:3])
    places = [np.unique(ids, return_inverse=True)[1] for ids in (users, items)]
    matrix = sparse.csr_matrix((ratings.astype(np.float32), places))
    confidences = matrix + matrix.sign()
    with threadpool_limits(1):
        for name, fit, data in (("ours", _ours, matrix), ("implicit", _theirs, confidences)):
            fit(data[:100])  # to load or compile the code
            with phase(name):
                fit(data)


def _ours(matrix: sparse.csr_matrix) -> None:
    by_user, by_item = _block(matrix), _block(matrix.T.tocsr())
    users, items = untrained(*matrix.shape)
    for _ in range(SWEEPS):
        users = users.solved(items, [users.solver(items)(by_user)])
        items = items.solved(users, [items.solver(users)(by_item)])


def _theirs(matrix: sparse.csr_matrix) -> None:
    model = AlternatingLeastSquares(RANK, RIDGE, iterations=SWEEPS, num_threads=1, random_state=0)
    model.fit(matrix, show_progress=False)


def _block(matrix: sparse.csr_matrix) -> Block:
    rows, indptr = np.arange(matrix.shape[0], dtype=np.int32), matrix.indptr.astype(np.int64)
    return Block(
        rows, indptr, matrix.indices, matrix.data, matrix.data, np.zeros_like(matrix.indices)
    )
