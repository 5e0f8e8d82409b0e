"""Batches in GPU memory. These need an NVIDIA GPU and PyTorch."""

import gc
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

import gpuprep
from gpuprep import _cuda

from harness import AUGMENT, assert_same_batches, stream_of
from pictures import save

pytestmark = pytest.mark.filterwarnings("ignore::gpuprep.BadImageWarning")
FLAGS = ["--shuffle", "--batch-size", 4, "--device", "cpu"]
BUSY_CYCLES = 40_000_000


def on_gpu(dataset, spec=AUGMENT, **options):
    return gpuprep.Loader(spec, dataset, batch_size=4, shuffle=True, device="cuda", **options)


@pytest.fixture(params=["shared", "copied"])
def route(request, monkeypatch):
    def decline(*arguments):
        raise _cuda.DriverError("declined")

    if request.param == "copied":
        monkeypatch.setattr(_cuda, "SharedMemory", decline)
    return request.param


@pytest.mark.parametrize("process_on", ["auto", "gpu", "cpu"])
@pytest.mark.parametrize("drop_last", [False, True])
def test_every_route_gives_the_streams_batches(dataset, route, process_on, drop_last):
    save("in/a/03.jpg", progressive=True)
    with (
        warnings.catch_warnings(),
        on_gpu(dataset, process_on=process_on, drop_last=drop_last) as loader,
    ):
        warnings.simplefilter("error", gpuprep.DeviceWarning)
        batches = [batch for _ in range(12) for batch in loader]
    assert all(images.is_cuda and labels.is_cuda for images, labels in batches)
    assert_same_batches(
        batches, stream_of(AUGMENT, dataset, *FLAGS, "--epochs", 12, *["--drop-last"] * drop_last)
    )


def test_rows_go_straight_to_the_trainers_memory(dataset):
    loader = on_gpu(dataset, process_on="gpu")
    loader.set_epoch(0)
    addresses = [images.data_ptr() for images, _ in loader if len(images) == 4]
    ring = loader._feed.ring
    assert all(0 <= address - ring._shared.address < ring._shared.size for address in addresses)
    assert not ring.host.any()


@pytest.mark.parametrize("stream", ["current", "side"])
def test_queued_work_reads_its_own_batch(dataset, stream):
    expected = stream_of(AUGMENT, dataset, *FLAGS, "--epochs", 8, "--drop-last")
    loader = on_gpu(dataset, process_on="gpu", drop_last=True)
    copies = torch.empty(len(expected), *expected[0]["images"].shape, device="cuda")
    reader = torch.cuda.Stream() if stream == "side" else torch.cuda.current_stream()
    for copy, (images, _) in zip(
        copies, (batch for _ in range(8) for batch in loader), strict=True
    ):
        reader.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(reader):
            torch.cuda._sleep(BUSY_CYCLES)
            copy.copy_(images)
    torch.cuda.synchronize()
    assert np.array_equal(copies.cpu().numpy(), [frame["images"] for frame in expected])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "uint8", "int32"])
def test_dtypes_match_the_cpus(dataset, dtype):
    spec = {**AUGMENT, "output": {"dtype": dtype, "layout": "hwc"}}
    expected = gpuprep.Loader(
        spec, dataset, batch_size=4, shuffle=True, device="cpu", process_on="cpu"
    )
    for ours, theirs in zip(on_gpu(dataset, spec, process_on="gpu"), expected, strict=True):
        assert ours.images.dtype == getattr(torch, dtype)
        assert torch.equal(ours.images.cpu(), theirs.images)


def test_falling_back_to_the_cpu_is_a_warning(dataset, monkeypatch):
    Path("vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", "vendors")
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    with pytest.warns(gpuprep.DeviceWarning, match="prepared on the CPU"):
        batches = list(on_gpu(dataset))
    assert_same_batches(batches, stream_of(AUGMENT, dataset, *FLAGS))


def test_the_cpu_takes_over_from_a_gpu_that_fails(dataset, faulty, monkeypatch):
    for name, value in {
        **faulty,
        "FAULTY_PRETEND_GPU": "",
        "FAULTY_LOST": "event",
        "FAULTY_AFTER": "9",
    }.items():
        monkeypatch.setenv(name, value)
    loader = on_gpu(dataset)
    with pytest.warns(gpuprep.DeviceWarning, match="the CPU took over"):
        batches = [batch for _ in range(30) for batch in loader]
    assert_same_batches(batches, stream_of(AUGMENT, dataset, *FLAGS, "--epochs", 30))


def test_gpu_memory_goes_with_the_last_batch(dataset):
    spec = {"ops": [{"op": "resize", "size": [2000, 2000]}]}
    next(iter(on_gpu(dataset, spec)))
    gc.collect()
    before = torch.cuda.mem_get_info()[0]
    with on_gpu(dataset, spec, process_on="gpu", drop_last=True) as loader:
        images, _ = next(iter(loader))
    assert torch.cuda.mem_get_info()[0] < before - 3 * images.nbytes
    del images, loader
    assert torch.cuda.mem_get_info()[0] > before - 2**26
