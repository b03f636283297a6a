"""What Notion takes as an emoji icon."""

import re
import unicodedata

_SYMBOL = "[\xa9\xae\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff]{0,2}"
_EMOJI = re.compile(
    f"[#*0-9]\ufe0f?\u20e3|[\U0001f1e6-\U0001f1ff]{{2}}|{_SYMBOL}(\u200d{_SYMBOL}){{0,4}}[\U000e0020-\U000e007f]{{0,8}}"
)


def is_emoji(text: str) -> bool:
    """One emoji. Arrows and operators lie among them in Unicode, and Notion refuses those."""
    is_other_sign = len(text) == 1 and text < "\U0001f000" and unicodedata.category(text) != "So"
    return _EMOJI.fullmatch(text) is not None and not is_other_sign
