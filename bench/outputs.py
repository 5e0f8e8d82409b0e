"""Times each output format beside the machine writing the same bytes, and pipes beside `cat`."""

import math
import multiprocessing
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2

import peers
from harness import (
    CORES,
    PROGRAM,
    find_devices,
    find_photos,
    make_parser,
    print_rates,
    rate_on_every_core,
    repeated,
    sample_spec,
    time_call,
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


def main() -> None:
    parser = make_parser(__doc__, seconds=3)
    parser.add_argument("--gigabytes", type=float, default=6, help="in each output")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    photos, images = find_photos(arguments.photos), math.ceil(arguments.gigabytes * 1e9 / ROW_BYTES)
    find_devices()
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(scratch, "photos"), Path(scratch, "out")
        link_photos(photos, images, source)

        def rate(function: Callable[..., None], *parameters: object) -> float:
            """The better of two, since a virtual machine is slow to get memory the first time."""
            times: list[float] = []
            for _ in range(2):
                out.mkdir()
                times.append(time_call(function, *parameters))
                shutil.rmtree(out)
            return float(images / min(times))

        def run(kind: str, output: object, spec: str = "imagenet_eval") -> str:
            words = [PROGRAM, "run", sample_spec(spec), source, "--format", kind, "-o", output]
            return shlex.join(map(str, [*words, "--device", arguments.device]))

        one_file = {"write": rate(write_file, out / "x", images * ROW_BYTES)}
        for kind in ("npy", "safetensors", "tar", "stream", "raw"):
            print_rates(f"{kind} to a file", {"run": rate(shell, run(kind, out / "x"))}, one_file)
        many_files = {"write": rate(write_files, out, images)}
        print_rates("files", {"run": rate(shell, run("files", out / "x"))}, many_files)
        ours = {"run": rate(shell, run("png", out / "x", "imagenet_eval_uint8"))}
        peer = rate_on_every_core(convert_with_opencv, photos, arguments.seconds)
        print_rates("png", ours, {"OpenCV": peer})

        write_file(cached := Path(scratch, "cached"), images * ROW_BYTES)
        pipe = {"cat": rate(shell, f"cat {shlex.quote(str(cached))} | cat >/dev/null")}
        for kind in ("stream", "tar", "raw"):
            ours = {"run": rate(shell, f"{run(kind, '-')} | cat >/dev/null")}
            print_rates(f"{kind} to a pipe", ours, pipe)


if __name__ == "__main__":
    main()
