from types import SimpleNamespace

import pytest

from tests.support.scenes import create


@pytest.fixture
async def home(api):
    """One property with a thermostat, and the arguments of a task there."""
    property_id = await create(api, "Property", name="Larch 4B")
    department_id = await create(api, "Department", name="Maintenance")
    return SimpleNamespace(
        id=property_id,
        thermostat=await create(
            api, "Device", name="Hall", type="THERMOSTAT", propertyId=property_id
        ),
        task={
            "name": "Inspect the heater",
            "departmentId": department_id,
            "propertyId": property_id,
        },
    )
