"""What a model does by reading: picking things out of a prompt or a reply."""

import csv
import re


def ids_in(text: str) -> list[str]:
    return re.findall(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", text)


def quoted(text: str) -> list[str]:
    return re.findall(r'"([^"]+)"', text)


def attachment(prompt: str) -> str:
    """What is pasted below the request."""
    return prompt.partition("\n\n")[2]


def records(prompt: str) -> list[dict[str, str]]:
    return list(csv.DictReader(attachment(prompt).splitlines()))


def pipe_table(rows: list[list[str]]) -> str:
    return "\n".join("|".join(row) for row in [rows[0], ["-"] * len(rows[0]), *rows[1:]])


def line_with(text: str, words: str) -> str:
    return next((line for line in text.splitlines() if words in line), "")


def number_after(text: str, words: str) -> str:
    found = re.search(rf"{words}\W*(\d+)", text)
    return found[1] if found else ""


def answer(*parts: object) -> str:
    return f"Answer: {', '.join(map(str, parts))}"
