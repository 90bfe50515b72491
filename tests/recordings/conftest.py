import pytest


@pytest.fixture(scope="session", autouse=True)
def _logs_extra():
    for name in ("kiss_icp", "pyarrow", "pypcd4"):
        pytest.importorskip(name, reason="needs the logs extra")
