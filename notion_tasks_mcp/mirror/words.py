"""Cutting text into the words that are indexed, in any script.

SQLite's own tokenizer takes a sentence of Chinese or Thai for one word, and cuts Hindi at each vowel sign. So text is
cut here, and SQLite only stems it. Where a script has no spaces, each character is a word, and a search asks for them
in a row.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

TOKENIZER = "porter ascii"

_ALPHABETS_WITHOUT_SPACES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
# Korean has spaces, but joins its particles to the word before them.
_HAN_KANA_AND_HANGUL = (
    "\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003ffff"
)
_UNSPACED = _ALPHABETS_WITHOUT_SPACES + _HAN_KANA_AND_HANGUL
_PICTURES = "\u2600-\u27bf\u2b50\U0001f300-\U0001faff"
_HALF_WIDTH_VOICING = "\uff9e\uff9f"
# Accents, the vowel points of Hebrew and Arabic, and variation selectors are often left untyped. So is whatever
# SQLite would cut at, which a character such as ㈱ comes to hold when it is spelt out.
_LEFT_OUT = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\ufe00-\ufe0f]|[^0-9a-z\x80-\U0010ffff]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i"})
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_IS_UNSPACED_ALPHABET = re.compile(f"[{_ALPHABETS_WITHOUT_SPACES}]")


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def is_of_unspaced_alphabet(word: str) -> bool:
    """One such character says as little as a letter does."""
    return _IS_UNSPACED_ALPHABET.match(word) is not None


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def located_words(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each word of a `composed` text as it is indexed, and where it stands."""
    for found in _word_pattern().finditer(text):
        if word := _plain(found[0]):
            yield word, found


def indexed(text: str) -> str:
    """The text as SQLite is given it."""
    if text.isascii():  # SQLite cuts this just as we would
        return text
    return " ".join(filter(None, map(_plain, _word_pattern().findall(composed(text)))))


@lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    spelt_out = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return composed(_LEFT_OUT.sub("", spelt_out))


@cache
def _word_pattern() -> re.Pattern[str]:
    """Python counts no mark as part of a word, and has no name for them in a pattern."""
    characters = map(chr, range(0x300, 0x10000))
    marks = "".join(each for each in characters if unicodedata.category(each)[0] == "M") + _HALF_WIDTH_VOICING
    letter = f"[^\\W_{_UNSPACED}{_PICTURES}]"
    return re.compile(f"{letter}+(?:[{marks}]+{letter}*)*|(?=\\w)[{_UNSPACED}][{marks}]*|[{_PICTURES}]")
