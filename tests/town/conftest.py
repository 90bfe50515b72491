import pytest

from interp_e2e_driving.environments.town import conversion, importing
from interp_e2e_driving.environments.town.env import make


@pytest.fixture(scope="package", autouse=True)
def map_cache(tmp_path_factory):
    """Keeps conversions out of the user's cache, and stale ones out of the tests."""
    folder = tmp_path_factory.getbasetemp() / "caché, maps"  # other files may run in between
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def quick_imports(request, monkeypatch):
    """Imports in this process, unless a test asks for `limits`. Starting another takes longer."""
    if "limits" not in request.fixturenames:
        monkeypatch.setattr(conversion, "_import_within_limits", importing.import_map)


@pytest.fixture
def limits():
    """The module that holds the limits of an import, which are then in force."""
    return conversion


@pytest.fixture
def town():
    """Builds environments that give only `state` unless told otherwise, and closes them."""
    built = []

    def build(**settings):
        built.append(make(**{"obs_channels": ["state"], **settings}))
        return built[-1]

    yield build
    for env in built:
        env.close()
