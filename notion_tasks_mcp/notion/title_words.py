"""The words of a title: which to ask Notion for, and how well another title fits them."""

import re
import string
import unicodedata
from collections.abc import Sequence

from notion_tasks_mcp.document.richtext import fold

MAX_WORDS = 12
MAX_WORD_LENGTH = 200
_STEM_LENGTH = 5
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
# Folding makes these of other letters too: of ß, of a final sigma, and of the ligatures in text from a PDF.
_FOLDED_FROM_OTHERS = re.compile("ss|st|f[fil]|\N{GREEK SMALL LETTER SIGMA}", re.IGNORECASE)

TextTest = tuple[str, str]
"""An operator of Notion's text filters, and its operand."""


def words_of(title: str) -> list[str]:
    """What stands between spaces and slashes, without the punctuation around it."""
    words = (word.strip(string.punctuation) for word in title.replace("/", " ").split())
    return list(dict.fromkeys(word for word in words if _LETTERS_AND_DIGITS.search(word)))[:MAX_WORDS]


def parts_of(title: str) -> list[str]:
    """The words, cut at their inner punctuation too: INV-7 has two parts."""
    return list(dict.fromkeys(_LETTERS_AND_DIGITS.findall(title)))[:MAX_WORDS]


def holds(title: str, word: str) -> bool:
    """Whether the title has that word, allowing for another ending as Notion's search does."""
    title, word = fold(title), fold(word)
    if word.isdigit():
        return word in _LETTERS_AND_DIGITS.findall(title)
    if word.isascii() and word.isalpha():
        stem = word[: max(_STEM_LENGTH, len(word) - 3)].removesuffix("s") or word
        return any(part.startswith(stem) for part in _LETTERS_AND_DIGITS.findall(title))
    return word in title


def rarest_first(words: Sequence[str], titles: Sequence[str]) -> list[str]:
    """Going by a sample of titles. Among equals, a long word is likelier to be rare."""
    return sorted(words, key=lambda word: (sum(holds(title, word) for title in titles), -len(word)))


def distance(query: str, title: str) -> tuple[bool, int, bool]:
    """Sorts the exact title first, then those that lack the fewest words, and among them the phrase as it stands."""
    lacking = sum(not holds(title, part) for part in parts_of(query))
    return fold(title) != fold(query), lacking, fold(query) not in fold(title)


def tests_for_words(text: str) -> list[TextTest]:
    """What a text passes if it has all these words, however they are spaced or their accents are composed."""
    steady = "".join(letter if _has_one_spelling(letter) else " " for letter in unicodedata.normalize("NFC", text))
    pieces = dict.fromkeys(_FOLDED_FROM_OTHERS.sub(" ", steady).split())
    longest = sorted(pieces, key=len, reverse=True)[:MAX_WORDS]
    return [("contains", piece[:MAX_WORD_LENGTH]) for piece in longest]


def tests_for_equal(text: str) -> list[TextTest]:
    """What a text passes if it folds to the same as this one. Notion's `equals` would mind the spacing.

    Numbered titles differ only in their digits, so "Invoice 7" is told from thousands by those that it lacks.
    """
    tests = tests_for_words(text)
    if any(digit in text for digit in string.digits):
        tests += [("does_not_contain", digit) for digit in string.digits if digit not in text]
    return tests


def _has_one_spelling(letter: str) -> bool:
    is_composed = unicodedata.normalize("NFD", letter) != letter or unicodedata.combining(letter)
    return not is_composed and letter.casefold() == letter.lower()
