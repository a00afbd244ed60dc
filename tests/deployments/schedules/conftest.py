import pytest

from support.deployed import Site
from support.receiver import receiver


@pytest.fixture
def site(sortie, folder):
    with receiver() as (url, messages):
        sortie.configure(notify={"urls": [url]})
        site = Site(sortie, folder, messages)
        yield site
        site.close()
