"""The Python package, without PyTorch."""

import copy
import gc
import io
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import gpuprep

import harness
from harness import AUGMENT, Output, assert_same_batches, stream_of, wait_until, write_spec
from pictures import save

pytestmark = pytest.mark.filterwarnings("ignore::gpuprep.BadImageWarning")
SHUFFLED = ["--shuffle", "--batch-size", 4]


def shuffled(dataset, **options):
    return gpuprep.Loader(AUGMENT, dataset, **{"batch_size": 4, "shuffle": True, **options})


def children():
    """Of this process, zombies included."""
    statuses = subprocess.run(
        ["grep", "-ls", f"^PPid:\t{os.getpid()}$", *Path("/proc").glob("[0-9]*/status")],
        capture_output=True,
        text=True,
    )
    return [int(Path(path).parent.name) for path in statuses.stdout.split()]


def is_running(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("drop_last", [False, True])
def test_batches_are_those_of_the_stream_and_one_child_serves_them_all(dataset, device, drop_last):
    flags = [*SHUFFLED, "--seed", 5, "--view", 1, "--epochs", 4, *["--drop-last"] * drop_last]
    expected = stream_of(AUGMENT, dataset, *flags)
    with shuffled(dataset, seed=5, view=1, drop_last=drop_last, process_on=device) as loader:
        before = children()
        assert len(loader) == len(expected) / 4
        assert_same_batches([batch for _ in range(4) for batch in loader], expected)
        assert children() == before


def test_it_describes_its_listing_and_warns_once_of_a_bad_file(dataset):
    output = Output(AUGMENT, dataset, code=3)
    loader = gpuprep.Loader("spec.json", Path(dataset))
    assert loader.classes == ["a", "b", "c"]
    with pytest.warns(gpuprep.BadImageWarning, match="in/b/09.jpg: not an image") as caught:
        (batch,), _ = list(loader), list(loader)
    assert [warning.filename for warning in caught] == [__file__]
    assert [loader.paths[index] for index in batch.index] == output.paths
    assert loader.bad == output.manifest["bad"]


def test_set_epoch_and_leaving_early(dataset):
    expected = stream_of(AUGMENT, dataset, *SHUFFLED, "--epochs", 8)
    loader = shuffled(dataset)
    iter(loader)  # takes no epoch
    assert_same_batches(list(islice(loader, 2)), expected[:2])
    assert_same_batches(list(loader), expected[6:12])
    for epoch in (7, 3, 3):
        loader.sampler.set_epoch(epoch)
        assert_same_batches(list(loader), expected[6 * epoch :][:6])
    first, second = zip(*zip(loader, loader, strict=True), strict=True)
    assert_same_batches(first + second, expected[24:36])


@pytest.mark.parametrize("taken", [0, 1, 5, 6])
@pytest.mark.parametrize("sets_epoch", [False, True])
def test_a_state_continues_with_the_same_batches(dataset, taken, sets_epoch):
    loader = shuffled(dataset)
    loader.set_epoch(2)
    list(islice(loader, taken))
    state = json.loads(json.dumps(loader.state_dict()))
    shutil.move(dataset, "moved")
    resumed = shuffled("moved")
    resumed.load_state_dict(state)
    if sets_epoch:
        resumed.set_epoch(2)
    expected = stream_of(AUGMENT, "moved", *SHUFFLED, "--epoch", 2, "--epochs", 2)
    assert_same_batches([*resumed, *resumed], expected[taken:])
    assert (resumed.state_dict()["epoch"], resumed.state_dict()["batch"]) == (4, 0)


def test_a_state_of_the_first_format_loads(dataset):
    loader = shuffled(dataset)
    state = {
        "format_version": 1,
        "epoch": 1,
        "batch": 5,
        "seed": 0,
        "batch_size": 4,
        "shuffle": True,
        "drop_last": False,
        "world_size": 1,
        "listing": "ace6963b6c17f9e6",
    }
    loader.load_state_dict(state)
    assert [batch.index.tolist() for batch in loader] == [[7, 10, 2]]


def test_a_state_is_refused_where_it_would_give_other_batches(dataset):
    state = shuffled(dataset).state_dict()
    for options, name in [
        ({"seed": 1}, "seed"),
        ({"batch_size": 5}, "batch size"),
        ({"shard": (0, 2)}, "world size"),
        ({"shuffle": False}, "shuffle"),
    ]:
        with pytest.raises(ValueError, match=name):
            shuffled(dataset, **options).load_state_dict(state)
    os.rename("in/a/00.jpg", "in/a/0.jpg")
    with pytest.raises(ValueError, match="listing"):
        shuffled(dataset).load_state_dict(state)


def test_the_shard_is_looked_up_at_first_use(dataset, monkeypatch):
    loader, alone = shuffled(dataset), shuffled(dataset, shard=None)
    assert len(loader.paths) == 23
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "5")
    assert (len(loader), len(alone)) == (2, 6)
    monkeypatch.setenv("RANK", "3")
    assert_same_batches(list(loader), stream_of(AUGMENT, dataset, *SHUFFLED, "--shard", "2/5"))


def test_a_rank_without_samples_keeps_step(dataset):
    expected = stream_of(AUGMENT, dataset, *SHUFFLED, "--shard", "29/30", "--epochs", 3)
    loader = shuffled(dataset, shard=(29, 30))
    assert_same_batches([*loader, *loader, *loader], expected)


@pytest.mark.parametrize(
    "labels", [np.arange(8, dtype=np.float16).reshape(4, 2), ["w", "x", "y", "z"], None]
)
def test_a_sequence_of_any_paths_with_any_labels(labels):
    paths = [
        save('-a\t"b"\n.jpg'),
        Path(save(os.fsdecode(b"\xff.png"))),
        "gone.jpg",
        save("bare", format="JPEG"),
    ]
    loader = gpuprep.Loader(AUGMENT, paths, labels=labels)
    os.chdir("..")
    (batch,) = loader
    assert loader.paths == [str(path) for path in paths]
    assert batch.index.tolist() == [0, 1, 3]
    np.testing.assert_array_equal(
        batch.labels, labels if labels is None else np.asarray(labels)[[0, 1, 3]], strict=True
    )


def test_a_kept_view_is_never_overwritten_and_outlives_the_loader(dataset):
    expected = stream_of(AUGMENT, dataset, *SHUFFLED, "--epochs", 20)
    with shuffled(dataset, memory="1M") as loader:
        kept = [images[-1, 1:] for _ in range(20) for images, _ in loader]
    del loader
    gc.collect()
    assert all(
        np.array_equal(view, frame["images"][-1, 1:])
        for view, frame in zip(kept, expected, strict=True)
    )


def test_batches_are_not_copied_unless_many_are_kept(dataset):
    loader = shuffled(dataset)
    assert not any(images.flags.owndata for _ in range(9) for images, _ in loader)
    assert [images.flags.owndata for images, _ in [*loader, *loader]] == [False] * 6 + [True] * 6


def test_thousands_of_small_batches_and_a_long_listing_cannot_jam_the_socket():
    loader = gpuprep.Loader(AUGMENT, [save("a.jpg")] * 9000, batch_size=1, process_on="cpu")
    for number, batch in enumerate(loader):
        assert batch.index.tolist() == [number]
        assert number != 2500 or len(loader.paths) == 9000


def test_a_batch_is_a_pair_that_can_be_pickled(dataset):
    batch = next(iter(shuffled(dataset)))
    for other in (pickle.loads(pickle.dumps(batch)), copy.deepcopy(batch), batch.to("cpu")):
        np.testing.assert_equal(
            (*other, other.index, other.repeat),
            (batch.images, batch.labels, batch.index, batch.repeat),
        )


def test_a_pickled_loader_has_its_own_child(dataset):
    loader = shuffled(dataset)
    list(loader)
    twin = pickle.loads(pickle.dumps(loader))
    np.testing.assert_equal(list(twin), list(loader))


@pytest.mark.parametrize(
    ("spec", "source", "options", "message"),
    [
        ({"ops": [{"op": "rezise"}]}, "in", {}, r"^spec: ops\[0\].*resize"),
        (AUGMENT, "nowhere", {}, "nowhere: No such file"),
        (AUGMENT, [], {}, "no images"),
        (AUGMENT, ["in/b/09.jpg"], {}, "no good image.*09.jpg: not an image"),
        (AUGMENT, "in", {"batch_size": 0}, "batch-size"),
        (AUGMENT, "in", {"shard": (2, 2)}, "shard"),
        (AUGMENT, "in", {"on_error": "stop"}, "in/b/09.jpg: not an image"),
        (AUGMENT, "in", {"process_on": "opencl:99"}, "no device opencl:99"),
        ({"ops": []}, ["in", "tall.jpg"], {}, "00.jpg gives 40x30 and tall.jpg gives 9x50"),
        ({"ops": [], "output": {"dtype": "bfloat16"}}, "in", {}, "NumPy has no bfloat16"),
    ],
)
@pytest.mark.filterwarnings("ignore:label -1")
def test_the_childs_failure_is_an_exception(dataset, spec, source, options, message):
    save("tall.jpg", 9, 50)
    gc.collect()
    with pytest.raises(gpuprep.Error, match=message):
        list(gpuprep.Loader(spec, source, **options))
    assert not children()


def test_wrong_arguments_are_refused(dataset):
    with pytest.raises(ValueError, match="each of the 23 images"):
        shuffled(dataset, labels=[1, 2])
    with pytest.raises(ValueError, match="NUL"):
        shuffled(["a\0b.jpg"])
    with pytest.warns(UserWarning, match="no batches"):
        assert list(shuffled(dataset, batch_size=24, drop_last=True)) == []


def test_a_failure_comes_only_when_its_batch_is_due(dataset):
    loader = gpuprep.Loader(AUGMENT, dataset, batch_size=4, on_error="stop")
    for _ in range(3):
        assert [len(images) for images, _ in islice(loader, 2)] == [4, 4]


def test_a_killed_child_is_an_exception_and_the_next_epoch_gets_another(dataset):
    gc.collect()
    loader = shuffled(dataset)
    os.kill(*children(), signal.SIGKILL)
    with pytest.raises(gpuprep.Error, match="killed by signal 9"):
        list(loader)
    assert_same_batches(list(loader), stream_of(AUGMENT, dataset, *SHUFFLED, "--epoch", 1))


def test_a_forgotten_or_closed_loader_leaves_nothing(dataset):
    gc.collect()
    descriptors = os.listdir("/proc/self/fd")
    with warnings.catch_warnings():
        warnings.simplefilter("error", ResourceWarning)
        next(iter(shuffled(dataset)))
        loader = shuffled(dataset)
        next(iter(loader))
        loader.close()
        assert len(loader.paths) == 23
    assert not children()
    assert os.listdir("/proc/self/fd") == descriptors
    assert "gpuprep-ring" not in Path("/proc/self/maps").read_text()
    with pytest.raises(ValueError, match="closed"):
        list(loader)


TRAINER = """
import os, signal, sys, time, gpuprep
signal.signal(signal.SIGINT, signal.default_int_handler)
loader = gpuprep.Loader("spec.json", "in/a", batch_size=2)
next(iter(loader))
child = loader._feed.child._process.pid
if sys.argv[1] == "forks" and not os.fork():
    sys.stdin.read()  # keeps the socket open
    sys.exit()
print(child, flush=True)
while True:
    list(loader)
"""


@pytest.mark.parametrize(
    ("number", "kind"), [(signal.SIGINT, ""), (signal.SIGKILL, ""), (signal.SIGKILL, "forks")]
)
def test_the_child_ends_with_its_trainer(dataset, number, kind):
    write_spec(AUGMENT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", TRAINER, kind], **pipes) as trainer:
        child = int(trainer.stdout.readline())
        assert is_running(child)
        trainer.send_signal(number)
        wait_until(lambda: not is_running(child))


def test_read_stream_gives_frames_and_notices_any_cut(dataset):
    flags = ["--batch-size", 5, "--drop-last"]
    expected = stream_of(AUGMENT, dataset, *flags)
    harness.gpuprep("run", "spec.json", dataset, *flags, "-o", "x.stream", code=3)
    frames = list(gpuprep.read_stream("x.stream"))
    for frame in expected:
        del frame["generator"], frame["format_version"]
        frame.update({key: json.loads(frame[key]) for key in ("epoch", "batch", "paths", "bad")})
    np.testing.assert_equal(frames, expected)
    whole = Path("x.stream").read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 40, len(whole) - 1]:
        with pytest.raises(gpuprep.Error, match="cut"):
            list(gpuprep.read_stream(io.BytesIO(whole[:length])))
    with pytest.raises(gpuprep.Error, match="not a gpuprep stream"):
        list(gpuprep.read_stream("in/a/00.jpg"))
