"""Which target to send to a thermostat, and which report confirms it.

Home Assistant converts temperatures to the instance's unit and rounds them for display. It leaves
the step in the device's own unit, and tells neither that unit nor how it rounded.
"""

from domain.connectors.driver import DeviceState, Mode
from workers.connectors.driving import check_target, is_near, needs_one_target
from workers.connectors.home_assistant_entities import Entity, from_celsius, to_celsius


class Target:
    """`value` is in the instance's `unit`. Raises if the thermostat cannot take the target."""

    def __init__(self, thermostat: Entity, unit: str, celsius: float) -> None:
        state = thermostat.as_state(unit)
        # In such a mode, some drop a target silently and others move both ends of a range.
        if state.target_temperature is None and (
            state.target_range or state.mode not in (Mode.HEAT, Mode.COOL)
        ):
            raise needs_one_target(thermostat.name, thermostat.state)
        lowest, highest = (thermostat.celsius(end, unit) for end in ("min_temp", "max_temp"))
        check_target(thermostat.name, celsius, lowest, highest)
        step = thermostat.attributes.get("target_temp_step") or (1 if unit == "°F" else 0.5)
        value = round(from_celsius(celsius, unit) / step) * step
        # The limits need not lie on a step.
        if lowest is not None and highest is not None:
            least, most = (round(from_celsius(end, unit), 1) for end in (lowest, highest))
            value = min(max(value, least), most)
        self.value: float = round(value, 2)
        self._celsius = to_celsius(value, unit) or celsius
        self._unit = unit
        self._step: float = step
        self._before = state.target_temperature

    def is_confirmed_by(self, state: DeviceState) -> bool:
        reported = state.target_temperature
        if reported is None:
            return False
        if reported == self._before:
            # A step away, the old target is only a device that has not answered yet.
            distance = round(abs(from_celsius(reported, self._unit) - self.value), 1)
            return is_near(reported, self._celsius) and distance < self._step
        whole = round(reported)
        is_nearest_degree = is_near(reported, whole) and abs(whole - self._celsius) <= 0.5
        return is_near(reported, self._celsius) or is_nearest_degree
