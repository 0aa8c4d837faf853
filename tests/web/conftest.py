import pytest
from visitor import Visitor, serving


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """The app's folder, and that of its temporary files."""
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="session")
def address(scratch):
    with serving(scratch) as (_, found):
        yield found


@pytest.fixture
def visitor(address):
    return Visitor(address)
