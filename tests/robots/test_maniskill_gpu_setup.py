"""What GPU physics and rendering need besides the Python packages."""

import pytest

from interp_e2e_driving.environments.maniskill import physx
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.robots.conftest import STAND_INS


def test_physx_is_downloaded_only_when_asked_and_never_in_part(make_batch, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS))
    monkeypatch.setenv("STAND_IN_DOWNLOAD", "breaks")
    make_batch(num_envs=1)  # on CPU physics
    with pytest.raises(UserError, match=r"-m interp_e2e_driving\.environments\.maniskill\.physx"):
        make_batch()
    with pytest.raises(RunError, match="No space left"):
        physx.download()
    assert not list(physx.library_path().parent.iterdir())
    monkeypatch.setenv("STAND_IN_DOWNLOAD", "works")
    physx.download()
    assert [path.read_text() for path in physx.library_path().parent.iterdir()] == ["whole"]
    make_batch()


@pytest.mark.parametrize(("card", "driver"), [(True, "libnvidia-gl"), (False, "lavapipe")])
def test_a_missing_vulkan_driver_is_named(card, driver, make_batch, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("vk::createInstanceUnique: ErrorIncompatibleDriver")

    monkeypatch.setattr("torch.cuda.is_available", lambda: card)
    monkeypatch.setenv("VK_ICD_FILENAMES", "none.json")
    monkeypatch.setattr("mani_skill.envs.Wait.__init__", fail)
    with pytest.raises(UserError, match=driver):
        make_batch(num_envs=1)
