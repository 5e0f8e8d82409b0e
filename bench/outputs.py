"""Times each output format beside the machine writing the same bytes, and pipes beside `cat`."""

import math
import multiprocessing
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2

import peers
from harness import (
    CORES,
    DISCARD,
    PROGRAM,
    find_devices,
    find_photos,
    make_parser,
    print_rates,
    rate_on_every_core,
    repeated,
    sample_spec,
    time_call,
    time_program,
)

ROW_BYTES = 3 * 224 * 224 * 4
BLOCK = os.urandom(4 << 20)


def write_file(path: Path, count: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb", buffering=0) as file:
        for done in range(0, count, len(BLOCK)):
            file.write(memoryview(BLOCK)[: count - done])


def write_files(folder: Path, images: int) -> None:
    names = [folder / str(number // 100) / str(number) for number in range(images)]
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        pool.starmap(write_file, [(name, ROW_BYTES) for name in names])


def link_photos(photos: list[str], count: int, folder: Path) -> None:
    for number, photo in enumerate(repeated(photos, count)):
        link = folder / str(number // 100) / f"{number}.jpg"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(photo)


def shell(command: str) -> None:
    subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, capture_output=True)


def convert_with_opencv(path: str) -> None:
    """The file is not even written."""
    cv2.imencode(".png", peers.with_opencv("eval", path).permute(1, 2, 0).numpy())


@dataclass
class Bench:
    source: Path
    out: Path
    images: int
    device: str

    def rate(self, function: Callable[..., None], *arguments: object) -> float:
        """The better of two, since a virtual machine is slow to get memory the first time."""
        times = []
        for _ in range(2):
            self.out.mkdir()
            times.append(time_call(function, *arguments))
            shutil.rmtree(self.out)
        return float(self.images / min(times))

    def run(self, kind: str, spec: str = "imagenet_eval", pipe: bool = False) -> float:
        words = [PROGRAM, "run", sample_spec(spec), self.source, "--format", kind]
        words += ["--device", self.device, "-o", "-" if pipe else self.out / "x"]
        return self.rate(shell, shlex.join(map(str, words)) + " | cat >/dev/null" * pipe)

    def time_single_files(self) -> None:
        machine = {"write": self.rate(write_file, self.out / "x", self.images * ROW_BYTES)}
        for kind in ("npy", "safetensors", "tar", "stream", "raw"):
            print_rates(f"{kind} to a file", {"run": self.run(kind)}, machine)

    def time_tree(self) -> None:
        machine = {"write on every core": self.rate(write_files, self.out, self.images)}
        # Every core together fills the page cache so soon that a GPU's start-up weighs heavily.
        one = ["run", sample_spec("imagenet_eval"), self.source / "0/0.jpg", *DISCARD]
        start_up = min(time_program(*one, "--device", self.device) for _ in range(2))
        rate = self.run("files")
        ours = {"run": rate, "less start-up": self.images / (self.images / rate - start_up)}
        print_rates("files", ours, machine)

    def time_pipes(self) -> None:
        write_file(cached := self.out.with_name("cached"), self.images * ROW_BYTES)
        machine = {"cat": self.rate(shell, f"cat {shlex.quote(str(cached))} | cat >/dev/null")}
        for kind in ("stream", "tar", "raw"):
            print_rates(f"{kind} to a pipe", {"run": self.run(kind, pipe=True)}, machine)


def main() -> None:
    parts = ["file", "tree", "png", "pipe"]
    parser = make_parser(__doc__, seconds=3)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--gigabytes", type=float, default=3, help="of float32, in each output")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    photos, images = find_photos(arguments.photos), math.ceil(arguments.gigabytes * 1e9 / ROW_BYTES)
    find_devices()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch, "photos"), Path(scratch, "out"), images, arguments.device)
        link_photos(photos, images, bench.source)
        if "file" in arguments.parts:
            bench.time_single_files()
        if "tree" in arguments.parts:
            bench.time_tree()
        if "png" in arguments.parts:
            ours = {"run": bench.run("png", spec="imagenet_eval_uint8")}
            peer = rate_on_every_core(convert_with_opencv, photos, arguments.seconds)
            print_rates("png", ours, {"OpenCV": peer})
        if "pipe" in arguments.parts:
            bench.time_pipes()


if __name__ == "__main__":
    main()
