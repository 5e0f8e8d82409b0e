"""A sample depends on its file, spec, seed, view, epoch and index, and on nothing else."""

import numpy as np
import pytest

from harness import OPENCL, UINT8, Output
from pictures import save

CROP, FLIP = {"op": "random_resized_crop", "size": 48}, {"op": "flip", "p": 0.5}
SPEC = {"ops": [CROP, FLIP], "output": UINT8}


@pytest.fixture
def files():
    sizes = [(60, 40), (700, 500), (33, 90), (300, 300)]
    return [save(f"{w}.{e}", w, h) for w, h in sizes for e in ("jpg", "png")] * 12


@pytest.mark.parametrize(
    "flags",
    [
        ["--threads", 1],
        ["--threads", 7],
        ["--memory", "1M", "--threads", 5],
        ["--device-memory", "1M"],
    ],
    ids=str,
)
def test_resources_never_change_the_bytes(files, device, flags):
    expected = Output(SPEC, *files, "--seed", 5)
    output = Output(SPEC, *files, "--seed", 5, *flags, device=device)
    assert np.array_equal(output.images, expected.images)
    assert output.trace == expected.trace
    assert output.report["processed_on_device"] == (len(files) if device == OPENCL else 0)


def test_seed_view_epoch_and_index_each_change_the_draws(files):
    runs = [[], ["--seed", 1], ["--view", 1], ["--epoch", 1], ["--seed", 2**64 - 1]]
    traces = [Output(SPEC, files[2], files[2], *flags).trace for flags in runs]
    assert len({str(line["ops"]) for trace in traces for line in trace}) == 2 * len(runs)
    assert [trace[0]["epoch"] for trace in traces] == [0, 0, 0, 1, 0]


def test_other_ops_leave_an_ops_draws_alone(files):
    normalize = {"op": "normalize", "mean": 0.5, "std": 0.5, "p": 0.5}
    alone, among = (
        Output({"ops": ops}, *files).trace for ops in ([CROP, FLIP], [normalize, CROP, FLIP])
    )
    for a, b in zip(alone, among, strict=True):
        assert a["ops"] == [op for op in b["ops"] if op["op"] != "normalize"]


def test_a_bad_file_leaves_the_other_draws_alone(files):
    before = Output(SPEC, *files[:5]).images
    open(files[1], "w").close()
    assert np.array_equal(Output(SPEC, *files[:5], code=3).images, np.delete(before, 1, 0))


def test_chances_are_kept_and_independent():
    ops = [{"op": "flip", "p": 0.25}, {"op": "flip", "direction": "vertical", "p": 0.5}]
    trace = Output({"ops": ops}, *[save("a.png", 2, 2)] * 4000).trace
    drawn = [tuple(op["direction"][0] for op in line["ops"]) for line in trace]
    for outcome, chance in {(): 0.375, ("h",): 0.125, ("v",): 0.375, ("h", "v"): 0.125}.items():
        assert drawn.count(outcome) / len(drawn) == pytest.approx(chance, abs=0.025)


def test_integer_ranges_include_both_ends():
    ops = [{"op": "crop", "top": [-1, 2], "left": 0, "height": 1, "width": 1}]
    trace = Output({"ops": ops}, *[save("a.png", 2, 2)] * 100).trace
    assert {line["ops"][0]["top"] for line in trace} == {-1, 0, 1, 2}


def test_the_draws_of_a_seed_never_change():
    """Stored outputs and seeds must mean the same in every release."""
    trace = Output(SPEC, *[save("a.png", 500, 375)] * 2, "--seed", 42).trace
    assert [line["ops"][0] for line in trace] == [
        {"op": "crop", "top": 25, "left": 37, "height": 273, "width": 237},
        {"op": "crop", "top": 6, "left": 30, "height": 284, "width": 242},
    ]
