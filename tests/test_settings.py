import pytest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sessions]\ngap_minute = 5", "sessions: unknown key 'gap_minute'; did you mean 'gap_mi"),
        ('timezone = "Amsterdam"', "timezone: 'Amsterdam' is no time zone"),
        ("shards = 0", "shards: Input should be greater than or equal to 1"),
        ("[goal]\nlanding = 1", "goal.landing: Input should be a list"),
        ('[bots]\nnetworks = ["office"]', "bots.networks.0: 'office' does not appear to be"),
        ("seed = ", "line 1"),
    ],
)
def test_wrong_settings_name_the_file_the_place_and_the_cause(site, text, message):
    site.configure(text)
    error = site.call("run", status=2).stderr
    assert "clicksift.toml" in error and message in error
