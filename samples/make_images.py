"""usage: make_images.py FOLDER

Draws a small dataset of three classes, as JPEG and PNG.
"""

import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw

CORNERS = {"hexagons": 6, "squares": 4, "triangles": 3}
IMAGES_PER_CLASS = 8


def draw(corners: int, rng: random.Random) -> Image.Image:
    size = (rng.randint(260, 500), rng.randint(260, 400))
    shade = Image.linear_gradient("L")
    image = Image.merge("RGB", [shade.rotate(90 * rng.randrange(4)).resize(size) for _ in "RGB"])
    for _ in range(5):
        circle = (rng.randrange(size[0]), rng.randrange(size[1]), rng.randint(30, 90))
        colour = (rng.randrange(256), rng.randrange(256), rng.randrange(256))
        ImageDraw.Draw(image).regular_polygon(circle, corners, rng.randrange(360), colour, "black")
    return image


def main(folder: Path) -> None:
    rng = random.Random(0)
    for name, corners in CORNERS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(IMAGES_PER_CLASS):
            extension = "jpg" if number else "png"
            draw(corners, rng).save(folder / name / f"{number}.{extension}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
