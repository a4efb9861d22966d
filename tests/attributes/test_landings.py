from tests.support import hit


def test_a_log_without_hosts_still_knows_its_own_referrers(site):
    own = "https://www.mine.net/"
    site.write(
        "a.log",
        hit(referrer="https://friend.org/"),
        hit("10:01:00", "/a", referrer=own),
        hit("10:02:00", "/b", referrer=own),
        hit("12:00:00", "/c/d", "192.0.2.2", referrer=f"{own}b"),
    )
    site.configure('[pages]\ngroups = ["/c/*"]')
    site.build_warehouse()
    query = "select a_referrer_kind, a_entry_page, a_entry_folder from landings order by started_at"
    assert site.rows(query) == [("other", "/", None), ("internal", "/c/*", "/c")]


def test_a_sources_own_columns_become_attributes_in_every_shard(site):
    site.write(
        "views.csv",
        "time,visitor,url,user_agent,browser,Plan Name,weekend,screen\n",
        "2026-12-25 10:00:00,v1,https://example.org/,,Netscape,gold,maybe,800x600\n",
        "2026-12-25 11:00:00,v2,https://example.org/,Mozilla/5.0 (X11) Firefox/9.0,,,,\n",
    )
    site.configure(
        'shards = 4\n[attributes]\nholidays = "nl"',
        'attributes = ["browser", "Plan Name", "weekend"]',
    )
    site.build_warehouse()
    assert site.rows(
        "select a_browser, a_plan_name, a_weekend, a_source_weekend, a_screen_ratio, a_holiday "
        "from landings order by started_at"
    ) == [
        ("Netscape", "gold", "no", "maybe", "1.33", "yes"),
        ("Firefox", None, "no", None, None, "yes"),
    ]


def test_an_unknown_country_is_refused(site):
    site.configure('[attributes]\nholidays = "Narnia"')
    assert "attributes.holidays" in site.call("run", status=2).stderr
