"""usage: make_workloads.py PHOTOS FOLDER

Re-encodes a folder of JPEG photos as other kinds of dataset, each in a subfolder, for compare.py.
"""

import random
import sys
from pathlib import Path

from PIL import Image

LARGE_COUNT = 16
LARGE_SIZE, TILE_SIZE = (4000, 3000), (667, 500)


def mosaic(photos: list[Image.Image], rng: random.Random) -> Image.Image:
    """Enlarging one photo would give a smooth picture, which flatters every decoder."""
    image = Image.new("RGB", LARGE_SIZE)
    for top in range(0, LARGE_SIZE[1], TILE_SIZE[1]):
        for left in range(0, LARGE_SIZE[0], TILE_SIZE[0]):
            image.paste(rng.choice(photos).resize(TILE_SIZE), (left, top))
    return image


def main(source: Path, folder: Path) -> None:
    paths = sorted(path for path in source.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    photos = [Image.open(path).convert("RGB") for path in paths[:256]]
    for name in ("large", "thumbnails", "progressive", "png"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number, photo in enumerate(photos):
        photo.info.clear()
        photo.resize((64, 64)).save(folder / "thumbnails" / f"{number}.jpg")
        photo.save(folder / "progressive" / f"{number}.jpg", quality=90, progressive=True)
        photo.save(folder / "png" / f"{number}.png")
    rng = random.Random(0)
    for number in range(LARGE_COUNT):
        path = folder / "large" / f"{number}.jpg"
        mosaic(photos, rng).save(path, quality=95, restart_marker_rows=number % 2)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
