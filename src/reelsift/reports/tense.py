"""A run's message as it must read later, when another release may be live."""

import re

# The messages of 0.1 are in stored runs too, so they are reworded as they are shown.
REWORDED = {
    r"(Release \S+) is live\.": r"\1 went live.",
    r"(Release \S+) is held, as": r"\1 was held, as",
    r"as publish is off": "as publish was off",
    r"as there has been a rollback": "as there had been a rollback",
    r"as it comes from the sample": "as it came from the sample",
    r"began later is already live": "began later was already live",
    r"Nothing has changed since": "Nothing had changed since",
    r"are those of the live release": "were those of the release then live,",
    r"The live release is as it was; run it again": "The live release was left as it was",
    # A command outlives the release that it names.
    r", or [^.:]*: reelsift promote .*": ".",
    r"(?<=\.) [^.:]*: reelsift promote .*": "",
}


def in_the_past(message: str) -> str:
    for present, past in REWORDED.items():
        message = re.sub(present, past, message)
    return message
