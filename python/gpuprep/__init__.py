"""Training batches with Pillow's exact pixels, made by the gpuprep program."""

from gpuprep._batch import Batch
from gpuprep._errors import BadImageWarning, DeviceWarning, Error
from gpuprep._loader import Loader
from gpuprep._stream import read_stream

__all__ = ["BadImageWarning", "Batch", "DeviceWarning", "Error", "Loader", "read_stream"]
