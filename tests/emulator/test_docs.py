import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/emulator.md"


def test_the_example_in_the_docs_passes(notion):
    example = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], example)
    example["test_a_row_is_marked_done"](notion, example["notion"].__wrapped__(notion))
