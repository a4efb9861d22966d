import pytest

from tests.support import KEY, Site


@pytest.fixture(autouse=True, scope="session")
def environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLICKSIFT_KEY", KEY)
        patch.delenv("CLICKSIFT_PROJECT", raising=False)
        yield


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site")
