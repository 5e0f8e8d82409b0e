"""Every image is in the output or named with a reason, and the rest still line up."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

from harness import OPENCL, THUMBNAIL, UINT8, Output, gpuprep, write_spec
from pictures import save, write_png
from pillow_reference import PILLOW, evaluate

SPEC = {**THUMBNAIL, "pillow": PILLOW}
TOP_CORNER = {"ops": [{"op": "crop", "top": 0, "left": 0, "height": 8, "width": 8}]}


def cut(path, share):
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[: int(len(data) * share)])
    return path


@pytest.fixture
def reasons():
    for number, name in enumerate(["cats/a.jpg", "cats/m.png", "dogs/a.jpg", "dogs/z.jpg"]):
        save(f"in/{name}", seed=number)
    cut(save("in/cats/cut.jpg", 200, 200), 0.6)
    cut(save("in/cats/cut_header.jpg"), 0.2)
    cut(save("in/cats/cut.png", 200, 200), 0.6)
    Path("in/dogs/empty.jpg").touch()
    Path("in/dogs/page.jpg").write_text("<html>404</html>")
    Path("in/dogs/link.jpg").symlink_to("nowhere")
    os.mkfifo("in/dogs/pipe.jpg")
    save("in/dogs/other.tif", mode="F")
    return {
        "in/cats/cut.jpg": "truncated JPEG",
        "in/cats/cut.png": "truncated PNG",
        "in/cats/cut_header.jpg": "truncated JPEG",
        "in/dogs/empty.jpg": "empty file",
        "in/dogs/link.jpg": "No such file",
        "in/dogs/other.tif": "floating-point TIFF is not supported",
        "in/dogs/page.jpg": "not an image",
        "in/dogs/pipe.jpg": "not a regular file",
    }


@pytest.mark.parametrize(("policy", "code"), [([], 3), (["--on-error", "skip"], 0)])
def test_bad_files_are_named_and_the_rest_line_up(reasons, device, policy, code):
    output = Output(SPEC, "in", *policy, device=device, code=code)
    assert [entry["path"] for entry in output.manifest["bad"]] == list(reasons)
    for entry in output.manifest["bad"]:
        assert reasons[entry["path"]] in entry["reason"]
        assert f"{entry['path']}: {entry['reason']}" in output.stderr
    assert output.paths == ["in/cats/a.jpg", "in/cats/m.png", "in/dogs/a.jpg", "in/dogs/z.jpg"]
    assert [sample["index"] for sample in output.samples] == [0, 4, 5, 11]
    assert [line["index"] for line in output.trace] == [0, 4, 5, 11]
    assert output.labels.tolist() == [sample["label"] for sample in output.samples] == [0, 0, 1, 1]
    assert np.array_equal(output.images, [evaluate(SPEC, path) for path in output.paths])
    assert (output.report["images"], output.report["bad"]) == (4, len(reasons))


def test_stop_leaves_no_output(reasons, device):
    flags = ["--on-error", "stop", "--device", device, "--trace", "trace"]
    result = gpuprep("run", write_spec(SPEC), "in", *flags, code=1)
    assert "in/cats/cut.jpg: truncated" in result.stderr
    assert sorted(os.listdir()) == ["in", "spec.json"]


@pytest.mark.parametrize("policy", ["report", "skip"])
def test_no_good_image_is_a_failure(reasons, policy):
    result = gpuprep("run", write_spec(SPEC), "in/dogs/empty.jpg", "--on-error", policy, code=1)
    assert "no good image" in result.stderr
    assert not Path("out").exists()


def test_a_cut_below_the_needed_region_is_noticed(device):
    kinds = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"format": "PNG"}]
    files = [cut(save(f"{i}.jpg", 300, 300, **kind), 0.95) for i, kind in enumerate(kinds)]
    data = Path(save("scans.jpg", progressive=True)).read_bytes()
    Path("scans.jpg").write_bytes(data[: data.rindex(b"\xff\xc4")])  # between two scans
    output = Output(TOP_CORNER, save("good.jpg"), *files, "scans.jpg", device=device, code=3)
    assert output.paths == ["good.jpg"]
    assert all("truncated" in entry["reason"] for entry in output.manifest["bad"])


@pytest.mark.parametrize("progressive", [False, True])
def test_harmless_oddities_give_the_clean_pixels(device, progressive):
    data = Path(save("clean.jpg", 300, 200, quality=95, progressive=progressive)).read_bytes()
    variants = {
        "no_end.jpg": data[:-2],
        "trailing.jpg": data + b"\0\xff\xd8 a motion photo's video",
        "padded_scan.jpg": data[:-2] + bytes(900) + data[-2:],
        "fill.jpg": data[:-2] + b"\xff\xff\xff\xd9",
        "junk_in_header.jpg": data.replace(b"\xff\xdb", b"junk\xff\xdb", 1),
    }
    for name, content in variants.items():
        Path(name).write_bytes(content)
    images = Output({"ops": [], "output": UINT8}, "clean.jpg", *variants, device=device).images
    assert len(images) == 6
    assert (images == images[0]).all()


def test_damaged_files_get_the_same_verdicts_and_bytes_everywhere():
    rng = random.Random(0)
    kinds = [{"subsampling": 0}, {}, {"restart_marker_blocks": 5}, {"mode": "L", "optimize": True}]
    originals = [Path(save("a.jpg", 200, 150, quality=92, **kind)).read_bytes() for kind in kinds]
    Path("in").mkdir()
    for number in range(400):
        data = bytearray(rng.choice(originals))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(2, rng.choice([700, len(data)]))
            data[at : at + rng.choice([1, 1, 1, 40])] = rng.randbytes(rng.choice([1, 1, 0, 9]))
        Path(f"in/{number}.jpg").write_bytes(data)
    spec = {"ops": [{"op": "random_resized_crop", "size": 32}], "output": UINT8}
    cpu, opencl = (
        Output(spec, "in", "--max-pixels", 10**6, device=d, code=3) for d in ("cpu", OPENCL)
    )
    assert opencl.manifest["bad"] == cpu.manifest["bad"]
    assert np.array_equal(opencl.images, cpu.images)
    assert 20 < opencl.report["decoded_on_device"] < opencl.report["images"] - 20


def test_damage_below_the_needed_part_of_a_png_is_noticed():
    rows = [bytes(range(20))] * 20
    write_png("filter.png", 20, 20, 8, 0, rows, filters=[0] * 19 + [5])
    write_png("short.png", 20, 21, 8, 0, rows)
    data = bytearray(Path(write_png("good.png", 20, 20, 8, 0, rows)).read_bytes())
    data[-13] ^= 1
    Path("checksum.png").write_bytes(data)
    output = Output(TOP_CORNER, "filter.png", "short.png", "checksum.png", "good.png", code=3)
    assert output.paths == ["good.png"]


def test_max_pixels_holds_for_headers_and_for_computed_pictures():
    bomb = write_png("bomb.png", 100_000, 100_000, 8, 0, [b""])
    assert (
        "100000x100000 pixels is over --max-pixels"
        in Output(SPEC, save("a.png"), bomb, code=3).stderr
    )
    enlarge = [{"op": "resize", "size": 100_000}]
    result = gpuprep("run", write_spec({"ops": enlarge}), "a.png", "-o", "big", code=2)
    assert "ops[0]: a picture of" in result.stderr
    files = ["a.png", save("long.png", 4000, 1)]
    thin = Output({"ops": [{"op": "resize", "size": 300}]}, *files, code=3)
    assert "1200000x300 is over --max-pixels" in thin.manifest["bad"][0]["reason"]
    output = Output({"ops": [*enlarge, {"op": "center_crop", "size": 4}]}, "a.png")
    assert output.images.shape == (1, 3, 4, 4)
