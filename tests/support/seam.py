"""Seam's own fake server, seeded, on a free loopback port."""

from tests.support.servers import find_program
from tests.support.tools import SUPPORT, InstalledServer

API_KEY = "seam_apikey1_token"
WORKSPACE = "seed_workspace_1"
LOCK, OTHER_LOCK = "august_device_1", "august_device_2"
THERMOSTAT, NOISE_SENSOR = "ecobee_device_1", "minut_device_1"


class FakeSeam(InstalledServer):
    api_key = API_KEY

    def __init__(self):
        super().__init__("seam")
        self._node = find_program("node", "nodejs")

    async def reset(self):
        await self._control("reset", {})

    async def table(self, name):
        """The fake's `access_codes`, `action_attempts`, `devices` or `events`."""
        return await self._control("table", name)

    async def update_device(self, device_id, fields=None, **properties):
        changes = {"device_id": device_id, "properties": properties, **(fields or {})}
        await self._control("update_device", changes)

    async def constrain_codes(self, *rules, lengths=(4, 5, 6, 7, 8)):
        constraints = [{"constraint_type": rule} for rule in rules]
        await self.update_device(LOCK, code_constraints=constraints, supported_code_lengths=lengths)

    async def throttle(self, *routes):
        """These routes answer 429. With none, that ends."""
        await self._control("throttle", routes)

    async def update_code(self, code_id, **fields):
        await self._control("update_code", {"access_code_id": code_id, **fields})

    async def add_event(self, event_type, device_id, *, times=1, **fields):
        event = {"event_type": event_type, "device_id": device_id, "workspace_id": WORKSPACE}
        await self._control("add_events", [event | fields] * times)

    async def hold(self, **fields):
        """Until the next call, keeps these fields on all `codes` or `attempts`, or a `device`."""
        await self._control("hold", fields)

    async def outage(self, *routes):
        """These routes answer 503. With none, the outage ends."""
        await self._control("outage", {"workspace_id": WORKSPACE, "routes": routes})

    async def _control(self, name, body):
        return await self._call("POST", f"/_test/{name}", body)

    def _command(self):
        return [self._node, SUPPORT / "run_seam.cjs", self.installation, str(self.port)]
