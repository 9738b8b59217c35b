"""Take users out of a release's folder, in either format. Everyone else keeps their index.

Files are replaced and never written to, so the folder may be made of links to another's files.
"""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from reelsift.files import replacing
from reelsift.movies.data.ids import Ids
from reelsift.movies.engine import arrays
from reelsift.releases.erased import Erased

# The models' arrays that have a row for each user. The last two are of format 1.
BY_USER = ("user_vectors", "user_noise_precision", "user_trust", "users")


def users_of(release: Path) -> Ids:
    return arrays.load(Ids, release / "model" / "users")


def remove(release: Path, erased: Erased) -> None:
    """Their ids, histories, lists and vectors."""
    model, users = release / "model", users_of(release)
    ids = users.texts(range(len(users)))
    is_erased = np.array(erased.among(ids), bool)
    if not is_erased.any():
        return
    cuts = np.load(model / "user_cuts.npy")
    for block, theirs in enumerate(np.split(is_erased, cuts[1:-1])):
        for folder in model.glob(f"*/{block}") if theirs.any() else ():
            _empty_rows(folder, theirs)
    for path in (path for name in BY_USER for path in model.glob(f"*/*/{name}.npy")):
        array = np.load(path)
        array[np.flatnonzero(is_erased)] = 0
        arrays.save_array(array, path)
    for part in (release / "recommendations.parquet").glob("*.parquet"):
        _drop_lists(part, erased)
    arrays.save(_without(ids, is_erased), model / "users")


def _empty_rows(folder: Path, is_erased: np.ndarray) -> None:
    """Of a block of histories or of lists, whose other arrays have a value for each entry."""
    paths = {path.stem: path for path in folder.glob("*.npy") if path.stem != "rows"}
    bounds = paths.pop("indptr", None) or paths.pop("starts")
    indptr = np.load(bounds)
    counts = np.diff(indptr)
    for path in paths.values():
        arrays.save_array(np.load(path)[np.repeat(~is_erased, counts)], path)
    indptr[1:] = np.cumsum(np.where(is_erased, 0, counts))
    arrays.save_array(indptr, bounds)


def _drop_lists(part: Path, erased: Erased) -> None:
    with pq.ParquetFile(part) as file:
        if len(erased.dropped_from(file.read(["user_id"]))) == file.metadata.num_rows:
            return
        with replacing(part) as aside, pq.ParquetWriter(aside, file.schema_arrow) as writer:
            for batch in file.iter_batches():
                writer.write_batch(erased.dropped_from(batch))


def _without(ids: list[str], is_erased: np.ndarray) -> Ids:
    """Each takes the id before theirs. The ids stay sorted, and a search finds the first of two."""
    encoded = [text.encode() for text in ids]
    for index in np.flatnonzero(is_erased):
        encoded[index] = encoded[index - 1] if index else b""
    return Ids.in_order(encoded)
