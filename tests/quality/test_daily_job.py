import pytest

HEADER = "timestamp,visitor_id,event,url,value\n"


def write_day(site, day, visitors=3, page="/", value=5, buyers=1):
    rows = []
    for n in range(visitors):
        start = f"2026-03-{day} {n % 20:02}:00"
        rows.append(f"{start}:00,{day}-{n},page_view,{page},\n")
        rows += [f"{start}:30,{day}-{n},purchase,/done,{value}\n"] * (n < buyers)
    site.write(f"{day}-{page[1:]}{value}.csv", HEADER, *rows)


def user_check(table, expectation, arguments, blocking):
    return (
        f'[[checks]]\ntable = "{table}"\nexpectation = "expect_{expectation}"\n'
        f"arguments = {{ {arguments} }}\nblocking = {str(blocking).lower()}\n"
    )


def test_users_checks_see_the_days_rows_of_each_table(site):
    write_day(site, 10)
    write_day(site, 11, visitors=5, buyers=2)
    tables = ("events", "pageviews", "rejects", "requests", "sessions")
    site.configure(
        "".join(user_check(t, "table_row_count_to_equal", "value = 3", False) for t in tables)
    )
    site.build_warehouse()
    assert site.rows(
        "select table_name, list(observed order by day), list(passed order by day) from checks "
        "where expectation like 'expect%' group by 1 order by 1"
    ) == [
        ("events", [1, 2], [False, False]),
        ("pageviews", [3, 5], [True, False]),
        ("rejects", [0, 0], [False, False]),
        ("requests", [3, 5], [True, False]),
        ("sessions", [3, 5], [True, False]),
    ]


@pytest.mark.parametrize("table", ["requests", "pageviews"])
def test_a_blocking_check_stops_the_day_and_keeps_its_last_good_version(site, table):
    arguments = 'column = "page", value_set = ["/test"]'
    site.configure(user_check(table, "column_values_to_not_be_in_set", arguments, True))
    write_day(site, 10)
    site.build_warehouse()
    write_day(site, 10, visitors=4, page="/test", buyers=0)
    assert "4 of 7 rows break this" in site.call("run", status=1).stderr
    assert site.value("select sum(pageview_count) from sessions") == 3
    assert [row["state"] for row in site.json("status")] == ["failed"]


def test_a_goal_that_stops_is_a_warning(site):
    site.configure('[goals.purchase]\nevent = ["purchase"]')
    for day, buyers in ((10, 40), (11, 40), (12, 0)):
        write_day(site, day, visitors=100, buyers=buyers)
    site.build_warehouse()
    [(day, goal, detail)] = site.rows("select day(day), goal, detail from checks where not passed")
    assert (day, goal) == (12, "purchase")
    assert detail.endswith("so its tracking seems to have stopped")
