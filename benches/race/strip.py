"""Sets pictures side by side, each under its title."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from formats import Array

TITLE_HEIGHT = 16
GAP = 4


def write_strip(path: Path, pictures: dict[str, Array]) -> None:
    height, width, _ = next(iter(pictures.values())).shape
    strip = Image.new("RGB", (len(pictures) * (width + GAP) - GAP, TITLE_HEIGHT + height), "white")
    for place, (title, linear) in enumerate(pictures.items()):
        encoded = np.clip(linear, 0, 1) ** (1 / 2.2)
        strip.paste(Image.fromarray((255 * encoded).round().astype(np.uint8)), (place * (width + GAP), TITLE_HEIGHT))
        ImageDraw.Draw(strip).text((place * (width + GAP) + 2, 2), title, fill="black")
    strip.save(path, quality=95, subsampling=0)
