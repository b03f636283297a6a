"""SQLite notices damage to its own structure, but not to a stored text. A write could be planned from that text."""

import zlib


class Garbled(Exception):
    def __str__(self) -> str:
        return "a stored text does not match its checksum"


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def verified(text: object, expected: object) -> str:
    if not isinstance(text, str) or checksum(text) != expected:
        raise Garbled
    return text
