import pytest

from harness import OPENCL


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("GPUPREP_DEVICE", "GPUPREP_CPU", "LOCAL_WORLD_SIZE"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(params=["cpu", OPENCL])
def device(request):
    return request.param
