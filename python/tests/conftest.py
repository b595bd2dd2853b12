import os

import drypoint
import pytest

APIS = "cpu", "vulkan", "gl", "gles", "cuda"


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DRYPOINT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("DRYPOINT_DEVICE", raising=False)
        yield


@pytest.fixture(scope="session", params=APIS)
def device(request):
    """Every device in turn. In CI only CUDA may be missing."""
    try:
        return drypoint.Device(request.param)
    except drypoint.DeviceError as error:
        if request.param != "cuda" and os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
