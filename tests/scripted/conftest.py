import pytest
from anthropic import AsyncAnthropic

from nightdesk.scripted import ScriptedModel
from tests.scripted.conversation import Clock


@pytest.fixture
def cache_clock():
    return Clock()


@pytest.fixture
async def model(cache_clock):
    async with ScriptedModel(clock=cache_clock) as model:
        yield model


@pytest.fixture
async def sdk(model):
    async with AsyncAnthropic(base_url=model.url, api_key="scripted", max_retries=0) as sdk:
        yield sdk
