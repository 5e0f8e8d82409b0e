"""The step of `pip install` that builds the program and puts it in the wheel."""

import os
import subprocess
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildProgram(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install uses the checkout's own build.
        folder = "build" if version == "editable" else "build/wheel"
        flags = [] if version == "editable" else ["CFLAGS=-O3"]
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        subprocess.run(["make", jobs, f"BUILD={folder}", *flags], cwd=self.root, check=True)
        program = f"{folder}/gpuprep"
        # The package keeps its own copy, since the PATH may lack the environment or have another.
        if version != "editable":
            build_data["force_include"][program] = "gpuprep/bin/gpuprep"
        build_data["shared_scripts"][program] = "gpuprep"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
