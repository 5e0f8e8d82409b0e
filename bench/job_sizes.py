"""Times whole commands on each device, from 10 images up, to show what `auto` costs."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import (
    DISCARD,
    find_devices,
    find_photos,
    listed,
    make_parser,
    repeated,
    time_call,
    time_program,
)
from workloads import WORKLOADS, make_files, write_spec

SCRIPT = """import sys, cv2
for path in sys.argv[1:]:
    pixels = cv2.imread(path)
    factor = 256 / min(pixels.shape[:2])
    cv2.resize(pixels, None, fx=factor, fy=factor)
"""
LONGEST_CPU_SECONDS = 1  # after which larger jobs leave `cpu` out


def time_script(paths: list[str]) -> float:
    command = [sys.executable, "-c", SCRIPT, *paths]
    return min(time_call(subprocess.check_call, command) for _ in range(3))


def main() -> None:
    parser = make_parser(__doc__, seconds=1)
    parser.add_argument("--workload", choices=WORKLOADS, default="eval")
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[10, 100, 300, 1000, 3000, 10_000, 30_000, 100_000]
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = make_files(arguments.workload, find_photos(arguments.photos), scratch)
        spec, devices = write_spec(WORKLOADS[arguments.workload].job, scratch), find_devices()
        print(
            f"10 images with a script that imports OpenCV: {time_script(paths[:10]) * 1e3:.0f} ms"
        )
        for size in arguments.sizes:
            command = ["run", spec, *listed(repeated(paths, size), scratch), *DISCARD, "--device"]
            times: dict[str, list[float]] = {device: [] for device in ["auto", *devices]}
            for _ in range(9):  # in turns, so that a slow spell hits all alike
                for device, taken in times.items():
                    if sum(taken) < arguments.seconds or (device == "auto" and len(taken) < 3):
                        taken.append(time_program(*command, device))
            medians = {device: statistics.median(taken) for device, taken in times.items()}
            best = min(medians[device] for device in devices)
            shown = ", ".join(f"{device} {time * 1e3:,.1f} ms" for device, time in medians.items())
            print(
                f"{size:9,} images: {shown}; auto / best {medians['auto'] / best:.2f}", flush=True
            )
            if medians.get("cpu", 0) > LONGEST_CPU_SECONDS and "gpu" in devices:
                devices = ["gpu"]


if __name__ == "__main__":
    main()
