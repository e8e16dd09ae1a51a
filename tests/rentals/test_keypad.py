import re

import pytest

from domain.errors import Conflict
from domain.rentals.keypad import Keypad


def test_a_random_pin_has_no_pattern_that_a_lock_refuses():
    for pin in (Keypad("123456").random_pin(()) for _ in range(500)):
        assert re.fullmatch("[1-6]{6}", pin)
        assert len(set(pin[:4])) == 4
        assert not re.search(r"^12|(.)\1\1|123|234|345|456|654|543|432|321", pin)


def test_a_keypad_with_no_free_pin_says_so():
    keypad, taken = Keypad("1357", 4), set()
    for _ in range(12):
        taken.add(keypad.random_pin(taken))
    assert len(taken) == 12
    with pytest.raises(Conflict, match="no free PIN"):
        keypad.random_pin({f"{number}" for number in range(1000, 10_000)})
