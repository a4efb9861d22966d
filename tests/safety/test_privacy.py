"""Secrets are planted wherever a log can hold them, and then looked for in all that is written."""

import json

from tests.safety.contents import files_holding
from tests.support import hit, last_hit

ADDRESS, IPV6 = "192.0.2.77", "2001:db8:5:6::77"
# Each other secret holds "zq9".
SECRETS = (ADDRESS, "2001:db8:5:6", "zq9")


def plant(site):
    lines = [
        hit(ip=ADDRESS, page="/?token=zq9a&utm_source=news#zq9b").replace(" - - ", " zq9c zq9d "),
        hit(ip=IPV6, page="/cart;jsessionid=zq9e", referrer="https://u:zq9f@example.org/?q=zq9g"),
        hit(page="/unsubscribe/zq9h@example.org", referrer=f"http://{ADDRESS}/"),
        hit(page="/?utm_campaign=zq9i%40example.org", referrer="android-app://mail?zq9j"),
        hit(page=f"http://zq9k:zq9l@{ADDRESS}:8080/"),
    ]
    site.write("a.log", *lines * 5, f"{ADDRESS} zq9m is no request\n", last_hit())
    site.write(
        "b.csv",
        "time,visitor,session,cookie,ip,email,url\n",
        f"2026-03-10 10:00:01,zq9n,zq9o,zq9p,{ADDRESS},zq9q@example.org,/?key=zq9r\n",
        f"zq9s,zq9n,zq9o,zq9p,{ADDRESS},,/\n",
    )
    site.write(
        "c.log",
        "#Fields: date time c-ip cs-username cs-method cs-uri-stem cs-uri-query cs(Cookie)\n",
        f"2026-03-10 10:00:00 {ADDRESS} zq9t GET / pw=zq9u id=zq9v\n",
    )
    headers = {"Cookie": ["id=zq9w"], "Authorization": ["zq9x"], "X-Forwarded-For": [ADDRESS]}
    request = {"remote_ip": IPV6, "method": "GET", "uri": "/?zq9y", "headers": headers}
    entry = {"ts": 1773136800.5, "logger": "http.log.access", "request": request, "status": 200}
    site.write("d.json", json.dumps(entry | {"user_id": "zq9z"}) + "\n")


def test_no_secret_is_stored_or_printed(site):
    plant(site)
    printed = site.call("run").output
    assert site.value("select count(*) from requests") == 29
    assert site.value("select count(*) from rejects") == 2
    assert files_holding(site, *SECRETS) == []
    assert not [secret for secret in SECRETS if secret in printed]


def test_no_refusal_quotes_a_secret(site):
    unreadable = {
        "junk.log": f"{ADDRESS} zq9a ?\n" * 20,
        "headless.csv": f"2026-03-10 10:00:00,zq9b,{ADDRESS},/?t=zq9c\n" * 20,
        "timeless.csv": f"zq9d,{ADDRESS},/?t=zq9e\n" * 20,
        "times.csv": "time,ip,url\n" + f"zq9f,{ADDRESS},/\n" * 20,
        "keys.json": f'{{"{ADDRESS}": {{"user": "zq9g"}}}}\n',
        "cut.json": f'{{"time": 1773136800, "ip": "{ADDRESS}", "url": "/?zq9h\n' * 20,
        "half.log": hit() + f"{ADDRESS} - zq9i [10/Mar/2026\n" * 20,
    }
    for name, text in unreadable.items():
        site.write(name, text)
    printed = site.call("run", status=1).output
    assert all(name in printed for name in unreadable)
    assert not [secret for secret in SECRETS if secret in printed], printed
    assert files_holding(site, *SECRETS) == []
