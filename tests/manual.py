"""The code blocks of the README and the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, languages="sh|sql|python"):
    """Each block's language and text."""
    return re.findall(rf"```({languages})\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
