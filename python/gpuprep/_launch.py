"""What a loader's child is started with."""

import json
import operator
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gpuprep._child import Attachment, Child

Path = str | bytes | os.PathLike[str]
Spec = Path | Mapping[str, Any]
Shard = Literal["auto"] | tuple[int, int] | None

# A launcher may set these after the loader is made.
LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_", "SLURM_", "CUDA_VISIBLE_DEVICES", "GPUPREP")


@dataclass(frozen=True)
class Rank:
    """Where this process stands among the others."""

    shard: str
    variables: dict[str, str]

    @classmethod
    def find(cls, shard: Shard) -> "Rank":
        distributed = sys.modules.get("torch.distributed")
        if (
            shard == "auto"
            and distributed
            and distributed.is_available()
            and distributed.is_initialized()
        ):
            shard = (distributed.get_rank(), distributed.get_world_size())
        if not isinstance(shard, str):
            index, count = map(operator.index, shard or (0, 1))
            return cls(f"{index}/{count}", _launcher_variables())
        return cls(shard, _launcher_variables())


def _launcher_variables() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name.startswith(LAUNCHER_VARIABLES)
    }


def _to_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # such as a mean from NumPy or torch
        return value.tolist()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")


def _terminated(path: str) -> bytes:
    if "\0" in path:
        raise ValueError(f"a path cannot hold a NUL: {path!r}")
    return os.fsencode(path) + b"\0"


@dataclass
class Launch:
    """Fixed when the loader is made, so that a later child does what the first did."""

    spec: str
    spec_is_text: bool
    inputs: str | list[str]
    flags: list[str]
    folder: str = field(default_factory=os.getcwd)

    @classmethod
    def describe(cls, spec: Spec, input: Path | Iterable[Path], **options: object) -> "Launch":
        flags = []
        for name, value in options.items():
            flag = "--" + name.replace("_", "-")
            if value is True:
                flags.append(flag)
            elif value is not None and value is not False:
                flags.append(
                    f"{flag}={os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else value}"
                )
        is_one = isinstance(input, str | bytes | os.PathLike)
        inputs = os.fsdecode(input) if is_one else [os.fsdecode(path) for path in input]  # type: ignore[arg-type, union-attr]
        if isinstance(spec, Mapping):
            return cls(json.dumps(spec, default=_to_json), True, inputs, flags)
        return cls(os.fsdecode(spec), False, inputs, flags)

    def start(self, rank: Rank) -> Child:
        spec = Attachment("spec", [self.spec.encode()]) if self.spec_is_text else self.spec
        arguments: list[str | Attachment] = [*self.flags, f"--shard={rank.shard}"]
        if isinstance(self.inputs, str):
            arguments += ["--", spec, self.inputs]
        else:
            arguments += ["--paths", Attachment("paths", map(_terminated, self.inputs)), "--", spec]
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(LAUNCHER_VARIABLES)
        }
        return Child(arguments, self.folder, environment | rank.variables)
