"""usage: show_output.py FOLDER

Opens an output folder as a training script would.
"""

import json
import sys
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    images = np.load(folder / "images.npy", mmap_mode="r")
    print(f"{folder / 'images.npy'}: shape {images.shape}, {images.dtype}")
    if (folder / "labels.npy").exists():
        print("classes:", json.loads((folder / "manifest.json").read_bytes())["classes"])
        print("images per label:", np.unique(np.load(folder / "labels.npy"), return_counts=True)[1])
    with (folder / "samples.jsonl").open(encoding="utf-8") as samples:
        print("row 0:", json.loads(next(samples)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
