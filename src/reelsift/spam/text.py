"""A message as the model reads it. Texts that read the same count as one message."""

import unicodedata

LONGEST = 10_000  # characters read of each message


class _Plain(dict[int, str]):
    """A table for `str.translate` that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Nd":
            character = "0"
        elif category == "Cc":
            character = " "
        elif category in ("Cf", "Cs"):  # invisible marks, with which spam breaks up its words
            character = ""
        self[code] = character
        return character


_PLAIN = _Plain()


def normalise(text: str) -> str:
    """Fold case and look-alike forms, write every digit as 0, and leave single spaces."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
    return " ".join(folded.split())[:LONGEST].rstrip()
