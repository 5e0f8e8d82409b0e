"""gpuprep.ray on a real cluster of two nodes, on this machine."""

import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
import ray
from ray.cluster_utils import Cluster

import gpuprep.ray

from harness import AUGMENT, PROGRAM, ROOT, Output
from pictures import save


@pytest.fixture(scope="module")
def cluster():
    """Its workers start the program through a script, which can kill one of them."""
    folder = Path(tempfile.mkdtemp())  # short, since Ray's sockets go here
    (folder / "gpuprep").write_text(
        f"""#!/bin/sh
echo $RAY_RAYLET_PID >>{folder}/nodes
if rm {folder}/kill-one 2>/dev/null; then kill -9 $PPID; fi
exec {PROGRAM} "$@"
"""
    )
    (folder / "gpuprep").chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUPREP", str(folder / "gpuprep"))
        patch.setenv("PYTHONPATH", str(ROOT / "python"))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
        cluster = Cluster(
            True, head_node_args={**node, "include_dashboard": False, "temp_dir": str(folder)}
        )
        cluster.add_node(**node)
        ray.init(cluster.address)
    yield folder
    ray.shutdown()
    cluster.shutdown()
    shutil.rmtree(folder)


def assert_same_rows(dataset, expected):
    rows = sorted(dataset.take_all(), key=lambda row: row["index"])
    assert [
        {key: row.get(key) for key in ("index", "path", "label")} for row in rows
    ] == expected.samples
    np.testing.assert_array_equal(
        np.stack([row["image"] for row in rows]), expected.images, strict=True
    )


def test_a_killed_worker_changes_no_row(cluster, dataset):
    for number in (10, 11):  # the whole of one task
        Path(f"in/b/{number}.jpg").write_text("no")
    expected = Output(AUGMENT, dataset, "--seed", 3, "--epoch", 2, code=3)
    images = gpuprep.ray.read_images("spec.json", dataset, seed=3, epoch=2, override_num_blocks=8)
    save("in/a/0.jpg")  # too late for the listing
    (cluster / "kill-one").touch()
    assert_same_rows(images, expected)
    assert not (cluster / "kill-one").exists()
    assert len((cluster / "nodes").read_text().split()) == 8 + 1
    assert len(set((cluster / "nodes").read_text().split())) == 2


def test_tar_shards_without_labels(cluster):
    for shard in range(2):
        with tarfile.open(f"{shard}.tar", "w") as tar:
            for number in range(5):
                tar.add(save(f"{number}.jpg", seed=5 * shard + number))
                os.remove(f"{number}.jpg")
    shards = ["0.tar", "1.tar"]
    assert_same_rows(
        gpuprep.ray.read_images(AUGMENT, shards, override_num_blocks=3), Output(AUGMENT, *shards)
    )
