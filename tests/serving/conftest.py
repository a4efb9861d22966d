import shutil

import pytest

from tests.serving.shop import open_shop
from tests.support import Site


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Shared, so leave it as it is."""
    return open_shop(Site(tmp_path_factory.mktemp("shop")))


@pytest.fixture
def own_shop(shop, site):
    shutil.copytree(shop.folder, site.folder, symlinks=True, dirs_exist_ok=True)
    return site
