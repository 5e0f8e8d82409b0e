"""pip builds the program, and the result works away from the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from harness import AUGMENT, ROOT, write_spec

USE = """
import gpuprep
print(gpuprep.__file__, *(images.shape for images, _ in gpuprep.Loader("spec.json", "in/a")))
"""


def test_pip_installs_the_package_and_the_program(dataset):
    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".*", "build", "dist", "photos"))
    venv.create("env")
    env = {
        name: value for name, value in os.environ.items() if name not in ("GPUPREP", "PYTHONPATH")
    }
    pip = [sys.executable, "-m", "pip", "--python", "env/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "./source"], env=env, check=True)
    shutil.rmtree("source")
    subprocess.run(["env/bin/gpuprep", "run", write_spec(AUGMENT), "in/a"], env=env, check=True)
    said = subprocess.check_output(["env/bin/python", "-c", USE], env=env, text=True)
    assert said.startswith(str(Path("env").resolve()))
    assert said.endswith(" (8, 3, 12, 10)\n")
