"""Times `gpuprep run` from tar shards, zips and a cold page cache, and `gpuprep stats`."""

import multiprocessing.pool
import os
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import cv2

import peers
from harness import (
    CORES,
    DISCARD,
    find_devices,
    find_photos,
    listed,
    make_parser,
    print_rates,
    rate_of_run,
    rate_on_every_core,
    repeated,
    time_call,
    time_program,
)
from workloads import copy_photos, write_spec

IMAGES_IN_SHARD, COLD_IMAGES_FOR_A_CORE = 250, 1000


def pack_shard(files: list[str], stem: Path) -> None:
    with tarfile.open(f"{stem}.tar", "w") as tar:
        for file in files:
            tar.add(file, Path(file).name)
    subprocess.run(["gzip", "-1", "--keep", f"{stem}.tar"], check=True)
    with zipfile.ZipFile(f"{stem}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            archive.write(file, Path(file).name)


def time_archives(files: list[str], seconds: float, scratch: Path) -> None:
    stems = [scratch / f"shard{number:03}" for number in range(CORES)]
    with multiprocessing.pool.ThreadPool() as pool:
        pool.starmap(pack_shard, [(files[n::CORES], stem) for n, stem in enumerate(stems)])
    spec, size = write_spec("eval", scratch, dtype="float16"), peers.batch_size_for(files)
    for extension in (".tar", ".zip", ".tar.gz"):
        shards = [f"{stem}{extension}" for stem in stems]
        ours = {d: rate_of_run(seconds, spec, *shards, "--device", d) for d in find_devices()}
        if extension != ".zip":  # which gets the plain tar's peer
            peer = peers.steady_rate(peers.batches(peers.Shards(shards), size), seconds)
        print_rates(f"{extension} shards", ours, {"OpenCV from tars": peer})


def evict(files: list[str]) -> None:
    for path in files:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_files(files: list[str]) -> None:
    with multiprocessing.pool.ThreadPool(64) as pool:
        pool.map(lambda path: len(Path(path).read_bytes()), files)


def time_cold(files: list[str], scratch: Path) -> None:
    """One pass each. The disk, or a virtual disk's host, may have a cache of its own."""
    command = ["run", write_spec("eval", scratch, dtype="float16"), scratch / "folder", *DISCARD]
    dataset = peers.Files(files, peers.loaders_for("eval")["OpenCV"], len(files))

    def rate(function: Any, *arguments: object) -> float:
        evict(files)
        return len(files) / time_call(function, *arguments)

    disk = rate(read_files, files)
    ours = {d: rate(time_program, *command, "--device", d) for d in ("auto", "cpu")}
    peer = rate(sum, map(len, peers.batches(dataset, peers.batch_size_for(files))))
    print_rates("cold page cache", ours, {"OpenCV": peer})
    print_rates("cold page cache", ours, {"only reading, 64 threads": disk})


def time_stats(photos: list[str], seconds: float, scratch: Path) -> None:
    peer = rate_on_every_core(lambda path: cv2.meanStdDev(cv2.imread(path)), photos, seconds)
    ours = {}
    for device in find_devices():
        count = int(peer * seconds * (40 if device == "gpu" else 1.5))
        inputs = listed(repeated(photos, count), scratch)
        ours[device] = count / time_program("stats", *inputs, "--device", device)
    print_rates("stats", ours, {"OpenCV": peer})


def main() -> None:
    parts = ["archives", "cold", "stats"]
    parser = make_parser(__doc__, seconds=3)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    photos = find_photos(arguments.photos)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = copy_photos(photos, COLD_IMAGES_FOR_A_CORE * CORES, scratch / "folder")
        if "cold" in arguments.parts:
            time_cold(files, scratch)
        if "archives" in arguments.parts:
            time_archives(files[: IMAGES_IN_SHARD * CORES], arguments.seconds, scratch)
        if "stats" in arguments.parts:
            time_stats(photos, arguments.seconds, scratch)


if __name__ == "__main__":
    main()
