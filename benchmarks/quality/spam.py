"""The spam filter on the protocol of the SMS Spam Collection's own paper.

Almeida, Gómez Hidalgo and Yamakami (2011) train on the first 1,674 messages and test on the other
3,900. Their best figures are quoted here, not reproduced.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from reelsift.spam.metrics import Confusion

TRAINING_LINES = 1674
COMMAND = Path(sys.executable).with_name("reelsift")


def rows(data: Path, scratch: Path) -> list[tuple[str, str, str, str]]:
    """Measure, ours, peer and target, with default settings and through the public commands."""
    lines = (data / "sms" / "SMSSpamCollection").read_bytes().splitlines(keepends=True)
    training, unseen = scratch / "SMSSpamCollection", scratch / "unseen-messages.csv"
    training.write_bytes(b"".join(lines[:TRAINING_LINES]))
    held_back = [line.decode().rstrip("\r\n").split("\t", 1) for line in lines[TRAINING_LINES:]]
    with unseen.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *([text] for _, text in held_back)])

    workspace = scratch / "spam-workspace"
    _reelsift("run", "spam", "--source", training, "--workspace", workspace)
    verdicts = _reelsift("classify", "--file", unseen, "--workspace", workspace)

    spam = np.array([label == "spam" for label, _ in held_back])
    blocked = np.array([verdict["label"] == "spam" for verdict in verdicts])
    found = Confusion.of(spam.sum(), (~spam).sum(), blocked[spam].sum(), blocked[~spam].sum())
    metrics, errors = found.metrics(), int(found.spam_missed + found.ham_blocked)
    return [
        ("Spam: MCC", f"{metrics['mcc']:.3f}", "0.893 (published)", "at least 0.95"),
        ("Spam: ham blocked", f"{metrics['ham_blocked']:.2%}", "0.18% (published)", "at most 0.3%"),
        (f"Spam: errors in {len(verdicts):,}", str(errors), "92 (published)", "at most 46"),
    ]


def _reelsift(*arguments: str | Path) -> Any:
    done = subprocess.run([COMMAND, *arguments, "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)
