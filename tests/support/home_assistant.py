"""The real Home Assistant core with its demo devices, on a free loopback port."""

from tests.support.tools import SUPPORT, InstalledServer

LOCK, JAMMING_LOCK = "lock.front_door", "lock.poorly_installed_door"
HEATER, COOLER, RANGE_THERMOSTAT = "climate.heatpump", "climate.hvac", "climate.ecobee"
THERMOMETER, LEAK_SENSOR = "sensor.outside_temperature", "binary_sensor.basement_floor_wet"


class HomeAssistant(InstalledServer):
    def __init__(self, unit_system="us_customary", ban_after=-1):
        """`ban_after` counts failed logins. As in Home Assistant, the default never bans."""
        super().__init__("home-assistant")
        self._unit_system = unit_system
        self._ban_after = ban_after

    @property
    def token(self):
        return self.token_of("admin")

    def token_of(self, group):
        """The groups are admin, users and read-only."""
        return (self.folder / f"system-{group}.token").read_text()

    async def state(self, entity_id):
        return await self._call("GET", f"/api/states/{entity_id}", token=self.token)

    async def report(self, entity_id, state=None, **attributes):
        """Writes a state as a device would, keeping whatever is not given."""
        now = await self.state(entity_id)
        await self.put(entity_id, state or now["state"], **now["attributes"] | attributes)

    async def put(self, entity_id, state, **attributes):
        """Writes a whole state. A new id makes an entity with no device behind it."""
        body = {"state": state, "attributes": attributes}
        await self._call("POST", f"/api/states/{entity_id}", body, self.token)

    async def remove(self, entity_id):
        await self._call("DELETE", f"/api/states/{entity_id}", token=self.token)

    async def call(self, service, entity_id, **data):
        path = f"/api/services/{entity_id.partition('.')[0]}/{service}"
        await self._call("POST", path, {"entity_id": entity_id, **data}, self.token)

    async def arrange(self, service, **data):
        """Calls one of the test services in run_home_assistant.py."""
        await self._call("POST", f"/api/services/test/{service}", data, self.token)

    def _command(self):
        # -I keeps this folder's modules from shadowing Home Assistant's imports.
        python = [self.installation / "bin" / "python", "-I"]
        options = [str(self.port), self._unit_system, str(self._ban_after)]
        return [*python, SUPPORT / "run_home_assistant.py", *options]
