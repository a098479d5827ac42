"""Text in any script as pixels. OpenCV's own fonts have only ASCII."""

import logging
import shutil
import subprocess
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge.gallery.names import JOINERS
from firmware_host.sources.frame import Pixels

_log = logging.getLogger(__name__)

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_NO_CHARACTER = "\U0010ffff"  # No font has it, so it draws what a font shows for any that it lacks.
_FONTCONFIG_S = 10.0


@lru_cache(maxsize=256)
def lettering(text: str, size: int) -> Pixels:
    """White on black. With no font for it, the text is spelt in escapes and not as empty boxes."""
    font = _font_for(frozenset(c for c in text if not c.isascii()).difference(JOINERS), size)
    if font is None:
        _log.warning("no font has a name's letters; install fontconfig and fonts-noto")
        return lettering(text.encode("ascii", "backslashreplace").decode(), size)
    return np.asarray(_drawn(text, font, size))


@lru_cache(maxsize=256)
def _font_for(characters: frozenset[str], size: int) -> Font | None:
    if not characters:
        return ImageFont.load_default(size)
    if not shutil.which("fc-match"):
        return None
    wanted = "sans:charset=" + " ".join(f"{ord(c):x}" for c in {*characters, "a", "0"})
    command = ["fc-match", "--format=%{index} %{file}", wanted]
    try:
        found = subprocess.check_output(command, text=True, timeout=_FONTCONFIG_S)
        index, _, file = found.partition(" ")
        font = ImageFont.truetype(file, size, int(index))
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    missing = _drawn(_NO_CHARACTER, font, size)
    return None if any(_drawn(c, font, size) == missing for c in characters) else font


def _drawn(text: str, font: Font, size: int) -> Image.Image:
    margin = size // 4
    image = Image.new("L", (round(font.getlength(text)) + 2 * margin, size + 2 * margin))
    ImageDraw.Draw(image).text((margin, image.height / 2), text, 255, font, anchor="lm")
    return image
