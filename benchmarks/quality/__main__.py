"""Quality on real data, beside the best known elsewhere: `python -m benchmarks.quality`.

REELSIFT_TEST_DATA names the folder of real data that docs/architecture.md describes.
Name some of the protocols to run only those.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.quality import alarms, movies, next_item, nightly, spam
from reelsift.files import emptied

PROTOCOLS = {
    "nightly": nightly.rows,
    "next-item": next_item.stored,
    "recent": next_item.recent,
    "stars": movies.stars,
    "recommenders": movies.recommenders,
    "latest": movies.latest,
    "cut-off": movies.cut_off,
    "spam": spam.rows,
    "alarms-nightly": alarms.of_tweetings,
    "alarms-movielens": alarms.of_movielens,
    "alarms-spam": alarms.of_messages,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.quality", description=__doc__)
    parser.add_argument("protocols", nargs="*", metavar="PROTOCOL", help=", ".join(PROTOCOLS))
    chosen = parser.parse_args().protocols or list(PROTOCOLS)
    if unknown := set(chosen) - set(PROTOCOLS):
        parser.error(f"There is no protocol {unknown.pop()}. Choose from {', '.join(PROTOCOLS)}.")
    if not (data := os.environ.get("REELSIFT_TEST_DATA")):
        parser.error("Set REELSIFT_TEST_DATA to the folder of MovieLens and SMS files.")

    print("| Measure | reelsift | Elsewhere | Target |\n| --- | --- | --- | --- |")
    # One folder until the end: a warm Spark keeps its files in the first workspace that it serves.
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen:
            for row in PROTOCOLS[name](Path(data).resolve(), emptied(Path(scratch, name))):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
