import pytest

from tests.support.rentals import furnish


@pytest.fixture
async def rental(api):
    return await furnish(api)
