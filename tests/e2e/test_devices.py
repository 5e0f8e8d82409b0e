"""Choosing a device, doing without one, and surviving one that fails."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import OPENCL, THUMBNAIL, Output, command, gpuprep, wait_until, write_spec
from pictures import save

# A fault of tests/faulty_opencl.c, and what OpenCL then could not do.
START_UP_FAULTS = {
    "CreateContext=1": "open the device",
    "BuildProgram=1": "build the kernels",
    "CreateCommandQueue=2": "create a queue",
    "CreateKernel=3": "create a queue and its kernels",
}
LAUNCH_FAULTS = {
    "CreateBuffer=1": "allocate a buffer",
    "DeviceBuffer=1": "allocate a buffer",
    "EnqueueWriteBuffer=2": "copy to the device",
    "EnqueueNDRangeKernel=3": "launch a kernel",
    "EnqueueReadBuffer=2": "copy from the device",
    "Flush=1": "start a launch",
    "GetEventInfo=1": "finish a launch",
    "LOST=event": "finish a launch",
    "LOST=finish": "finish a launch",
}
each_fault = pytest.mark.parametrize(
    ("fault", "good_launches", "action"),
    [(fault, 0, action) for fault, action in START_UP_FAULTS.items()]
    + [(fault, count, action) for fault, action in LAUNCH_FAULTS.items() for count in (0, 4)],
)

# So little that only a few files are under way at once, and a run takes many launches.
LITTLE_MEMORY = ("--memory", "1M", "--threads", 2)


@pytest.fixture
def files():
    return [save(f"{seed}.jpg", 90, 70, seed) for seed in range(4)] * 300


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    """The last file needs larger buffers than any that came before."""
    folder = tmp_path_factory.mktemp("growing")
    small = [save(folder / f"{seed}.jpg", 90, 70, seed) for seed in range(7)]
    return [*small * 30, save(folder / "large.jpg", 900, 700, quality=95)]


@pytest.fixture(params=["library", "driver"])
def without_opencl(request):
    Path("none").mkdir()
    hidden = {"OCL_ICD_VENDORS": os.path.abspath("none"), "OCL_ICD_FILENAMES": ""}
    Path("none/libOpenCL.so.1").write_text("not a library" * 100)
    return {**hidden, "LD_LIBRARY_PATH": "none"} if request.param == "library" else hidden


def injecting(fault, good_launches):
    name, value = fault.split("=")
    return {f"FAULTY_{name}": value, "FAULTY_AFTER": str(good_launches)}


def run_auto_once_ready(files, variables, *flags):
    """A list that is slow to come makes `auto` start the device. It ends once that is settled."""
    arguments = command(
        "run", write_spec(THUMBNAIL), "--list", "-", "--overwrite", "--report", "report", *flags
    )
    environment = {**os.environ, **variables, "FAULTY_STARTED_FILE": "started"}
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as process:
        while not Path("started").exists():
            assert process.poll() is None
            time.sleep(0.01)
        message = process.communicate("\n".join(files).encode(), timeout=200)[1].decode()
    assert process.returncode == 0, message
    return np.load("out/images.npy"), json.loads(Path("report").read_text()), message


def test_devices_lists_the_cpu_and_opencl():
    cpu, *others = listed = json.loads(gpuprep("devices", "--json").stdout)
    assert cpu["id"] == "cpu"
    assert [device["id"] for device in others] == [f"opencl:{n}" for n in range(len(others))]
    assert sum(device["auto"] for device in listed) == 1
    assert others[0]["memory_bytes"] > 0
    assert f"opencl:0: {others[0]['name']}" in gpuprep("devices").stdout.decode()


def test_devices_bench_measures_each_device():
    cpu, *others = json.loads(gpuprep("devices", "--json", "--bench").stdout)
    assert cpu["images_per_second"] > 0
    assert others
    for device in others:
        assert min(device["images_per_second"], device["to_host_bytes_per_second"]) > 0


def test_it_runs_without_opencl(files, without_opencl):
    output = Output(THUMBNAIL, *files, device="auto", env=without_opencl)
    assert (output.report["device"], len(output.images)) == ("cpu", len(files))
    assert "no GPU was used" in output.stderr
    (cpu,) = json.loads(gpuprep("devices", "--json", env=without_opencl).stdout)
    assert "no OpenCL" in cpu["why_no_gpu"]
    result = gpuprep(
        "run", "spec.json", files[0], "-o", "x", "--device", "opencl", env=without_opencl, code=1
    )
    assert "no OpenCL" in result.stderr
    assert not Path("x").exists()


def test_a_named_device_that_is_absent_is_an_error(files):
    run = ["run", write_spec(THUMBNAIL), files[0]]
    assert (
        "no device opencl:60" in gpuprep(*run, env={"GPUPREP_DEVICE": "opencl:60"}, code=1).stderr
    )
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "CUDA_VISIBLE_DEVICES" in gpuprep(*run, "--device", "gpu", env=hidden, code=1).stderr
    gpuprep(*run, "--device", "cpu", env={"GPUPREP_DEVICE": "opencl:60"})


def test_a_large_file_joins_the_small_ones_that_are_staged(growing):
    files = [*growing[:100], growing[-1], *growing[:100]] * 2
    output = Output(THUMBNAIL, *files, "--threads", 1, device=OPENCL)
    assert output.report["decoded_on_device"] == len(files)
    assert np.array_equal(output.images, Output(THUMBNAIL, *files).images)


def test_auto_uses_a_gpu_once_it_is_ready(files, faulty):
    expected = Output(THUMBNAIL, *files).images
    images, report, message = run_auto_once_ready(files, faulty)
    assert np.array_equal(images, expected)
    assert report["decoded_on_device"] == len(files)
    assert report["device"] in message
    assert report["launches"] < len(files) / 10


@each_fault
def test_auto_finishes_on_the_cpu_when_the_gpu_fails(growing, faulty, fault, good_launches, action):
    expected = Output(THUMBNAIL, *growing).images
    variables = {**faulty, **injecting(fault, good_launches)}
    images, report, message = run_auto_once_ready(growing, variables, *LITTLE_MEMORY)
    assert np.array_equal(images, expected)
    assert good_launches <= report["processed_on_device"] < len(growing)
    assert f"OpenCL could not {action}" in report["device_note"]
    assert f"OpenCL could not {action}" in message
    assert ("no GPU was used" if fault in START_UP_FAULTS else "the CPU took over") in message


@each_fault
def test_a_named_device_gets_no_such_help(growing, faulty, fault, good_launches, action):
    variables = {**faulty, **injecting(fault, good_launches)}
    run = ["run", write_spec(THUMBNAIL), *growing, *LITTLE_MEMORY, "--device", "gpu"]
    said = gpuprep(*run, env=variables, code=1).stderr
    assert f"OpenCL could not {action}" in said
    kept = [".out.partial"] if "--resume continues" in said else []  # if it got far enough
    assert sorted(os.listdir()) == [*kept, "spec.json"]


def test_auto_never_waits_for_a_gpu(files, faulty):
    _, _, message = run_auto_once_ready(files, {**faulty, "FAULTY_CreateContext": "hang"})
    assert "before any GPU was ready" in message


def test_auto_starts_a_gpu_only_for_a_long_job(photos, faulty):
    variables = {**faulty, "FAULTY_STARTED_FILE": "started"}
    output = Output(THUMBNAIL, photos[0], device="auto", env=variables)
    assert "no GPU was used: starting one would not have made this job faster" in output.stderr
    assert not Path("started").exists()
    arguments = command("run", "spec.json", photos[0], "--epochs", 10**9, "-o", "/dev/null")
    with subprocess.Popen(arguments, env={**os.environ, **variables}) as process:
        try:
            wait_until(Path("started").exists)
        finally:
            process.kill()


def test_the_program_cache_is_used_and_may_be_damaged_or_unwritable(files, faulty):
    pocl_cache = os.environ.get("POCL_CACHE_DIR", os.path.expanduser("~/.cache/pocl/kcache"))
    variables = {**faulty, "XDG_CACHE_HOME": os.path.abspath("cache"), "POCL_CACHE_DIR": pocl_cache}

    def run(**more):
        return Output(THUMBNAIL, files[0], device="gpu", env={**variables, **more}).images

    expected = run()
    (entry,) = Path("cache/gpuprep").iterdir()
    assert np.array_equal(run(FAULTY_CreateProgramWithSource="hang"), expected)
    assert np.array_equal(run(FAULTY_CreateProgramWithBinary="1"), expected)
    damaged = entry.read_bytes()[:-100] + b"x" * 100
    entry.write_bytes(damaged)
    assert np.array_equal(run(), expected)
    assert entry.read_bytes() != damaged
    assert np.array_equal(run(XDG_CACHE_HOME="/dev/null/none"), expected)
