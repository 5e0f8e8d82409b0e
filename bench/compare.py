"""Times each kind of dataset through `gpuprep run` and the loader, beside the peers."""

import tempfile
from pathlib import Path

import peers
from decoders import time_libjpeg, time_nvjpeg
from harness import find_devices, find_photos, listed, make_parser, print_rates, rate_of_run
from loader import measure_loader
from workloads import WORKLOADS, make_files, spec_of, write_spec


def compare(name: str, paths: list[str], seconds: float, scratch: Path) -> None:
    job = WORKLOADS[name].job
    inputs = [write_spec(job, scratch), *listed(paths, scratch)]
    on_cpu = {"run": rate_of_run(seconds, *inputs, "--device", "cpu")}
    on_cpu["loader"] = measure_loader(spec_of(job), paths, seconds, process_on="cpu").rate
    loaders = peers.time_loaders(job, paths, seconds)
    print_rates(f"{name}, cpu", on_cpu, loaders)
    if name == "eval":
        regions = {"libjpeg-turbo": time_libjpeg(paths, seconds, scratch)}
        print_rates(f"{name}, cpu", {"run": on_cpu["run"]}, regions)
    if "gpu" not in find_devices():
        return
    on_gpu = {"run": rate_of_run(2 * seconds, *inputs, "--device", "gpu")}
    half = spec_of(job, dtype="float16")
    on_gpu["loader"] = measure_loader(half, paths, seconds, device="cuda").rate
    if WORKLOADS[name].extension == ".jpg" and job not in ("train", "heavy"):
        loaders |= time_nvjpeg(paths, seconds, scratch)
    print_rates(f"{name}, gpu", on_gpu, loaders)


def main() -> None:
    parser = make_parser(__doc__, seconds=3)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    arguments = parser.parse_args()
    photos = find_photos(arguments.photos)
    find_devices()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.workloads:
            compare(name, make_files(name, photos, Path(scratch)), arguments.seconds, Path(scratch))


if __name__ == "__main__":
    main()
