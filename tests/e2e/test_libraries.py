"""Libraries that are opened on first use."""

import re
import zipfile

from harness import PROGRAM, THUMBNAIL, Output, gpuprep, write_spec
from pictures import save, write_file


def test_only_the_files_that_need_a_library_miss_it():
    for soname in re.findall(rb"lib(?:heif|tiff|zip)\.so[.\d]+", PROGRAM.read_bytes()):
        write_file(soname.decode(), b"")
    broken = {"LD_LIBRARY_PATH": "."}
    files = [save("a.jpg"), save("b.tif"), save("c.avif", speed=10)]
    output = Output(THUMBNAIL, *files, env=broken, code=3)
    assert output.paths == ["a.jpg"]
    assert re.search(r"b\.tif: needs libtiff\.so", output.stderr)
    assert re.search(r"c\.avif: needs libheif\.so", output.stderr)
    with zipfile.ZipFile("x.zip", "w") as archive:
        archive.write("a.jpg")
    result = gpuprep("run", write_spec(THUMBNAIL), "x.zip", "-o", "other", env=broken, code=1)
    assert "x.zip: needs libzip.so" in result.stderr
