"""The limits are ceilings."""

import json
from pathlib import Path

import pytest

from harness import OPENCL, Output, gpuprep, write_spec
from pictures import picture, save

MIB = 2**20
SPEC = {"ops": [{"op": "resize", "size": [128, 128]}]}


def run(files, *flags):
    Path("list.txt").write_text("\n".join(files))
    gpuprep(
        "run",
        write_spec(SPEC),
        "--list",
        "list.txt",
        "-o",
        "/dev/null",
        "--report",
        "report",
        *flags,
    )
    return json.loads(Path("report").read_text())


@pytest.fixture
def mixture():
    large = picture(300, 200).resize((2400, 1600))
    large.save("large.jpg")
    large.save("progressive.jpg", progressive=True)
    return ([save("small.jpg")] * 100 + ["large.jpg", "progressive.jpg"]) * 6


@pytest.mark.measures_memory
def test_resident_memory_stays_under_the_limit(mixture):
    flags = ["--device", "cpu", "--threads", 8, "--memory", "96M"]
    assert run(mixture * 3, *flags)["peak_memory"]["resident"] < 96 * MIB


@pytest.mark.measures_memory
@pytest.mark.parametrize("name", ["huge.png", "huge.jpg"])
def test_a_picture_larger_than_the_limit_is_streamed(name):
    picture(30, 20).resize((4500, 4000)).save(name, compress_level=1)
    report = run([name] * 3, "--device", "cpu", "--memory", "48M")
    assert report["peak_memory"]["resident"] < 48 * MIB


def test_device_buffers_stay_under_the_limit_and_are_reused(mixture):
    report = run(mixture, "--device", OPENCL, "--device-memory", "48M", "--memory", "128M")
    assert report["processed_on_device"] == len(mixture)
    assert 0 < report["peak_memory"]["device_buffers"] <= 48 * MIB
    assert report["peak_memory"]["host_buffers"] <= 128 * MIB
    assert report["pool_reuse"]["device"]["reused"] > 0


def test_a_small_job_takes_little(device):
    peak = run([save("small.jpg")] * 3, "--device", device)["peak_memory"]
    assert max(peak["host_buffers"], peak["device_buffers"]) < 8 * MIB


@pytest.mark.measures_memory
def test_memory_is_flat_apart_from_the_listing():
    flags = ["--device", "cpu", "--threads", 2, "--memory", "64M", "--format", "raw"]
    few, many = (
        run([save("a.jpg", 8, 8)] * count, *flags)["peak_memory"]["resident"]
        for count in (3000, 30000)
    )
    assert many < few + 8 * MIB


def test_a_picture_that_outgrows_its_stage_has_all_memory_to_itself(device):
    """Its coefficients take 24 of the 28 MiB, so that nothing else fits beside it."""
    picture(30, 20).resize((2000, 2000)).save("large.jpg", progressive=True, subsampling=0)
    files = ([save(f"{seed}.jpg", seed=seed) for seed in range(5)] * 30 + ["large.jpg"]) * 3
    Path("list.txt").write_text("\n".join(files))
    run = [
        "run",
        write_spec(SPEC),
        "--list",
        "list.txt",
        "--format",
        "raw",
        "-o",
        "-",
        "--threads",
        4,
    ]
    tight = gpuprep(*run, "--memory", "28M", "--device", device, "--report", "report")
    assert tight.stdout == gpuprep(*run, "--device", "cpu").stdout
    held = json.loads(Path("report").read_text())["peak_memory"]["host_buffers"]
    assert 24_000_000 < held < (28 if device == "cpu" else 44) * MIB


@pytest.mark.parametrize(
    ("start", "size", "reason"),
    [
        (b"P6 20000 20000 255 ", 2**31, "over --max-pixels"),
        (b"a film", 2**31, "not an image"),
        (b"P6 9 9 255 ", 2**31 + 1, "limit of 2 GiB"),
    ],
)
def test_a_file_past_a_limit_is_refused_without_being_read(start, size, reason):
    with open("huge.ppm", "wb") as file:
        file.write(start)
        file.truncate(size)
    output = Output(SPEC, save("a.jpg"), "huge.ppm", code=3)
    assert reason in output.manifest["bad"][0]["reason"]
    assert output.report["peak_memory"]["host_buffers"] < 8 * MIB


@pytest.mark.measures_memory
def test_buffers_that_are_freed_again_and_again_do_not_pile_up():
    picture(30, 20).resize((2000, 2000)).save("large.jpg", progressive=True, subsampling=0)
    files = ([save("small.jpg")] * 150 + ["large.jpg"]) * 6
    flags = ["--device", "cpu", "--threads", 16, "--memory", "48M", "--format", "raw"]
    assert run(files, *flags)["peak_memory"]["resident"] < 48 * MIB
