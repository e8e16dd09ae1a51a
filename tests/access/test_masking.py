"""A PIN is found however a model runs it into its sentence."""

from domain.actions.masking import masked


def test_a_pin_is_masked_beside_any_letter_but_not_in_an_id_or_a_longer_number():
    def read(text):
        return masked(text, {"4821": "view_codes"}, None)

    assert read("It is __4821__, code4821 or 4821a") == "It is __••••__, code•••• or ••••a"
    for innocent in ("dev_4821c0a3f2b4e4821d07a", "Call 5548210"):
        assert read(innocent) == innocent
