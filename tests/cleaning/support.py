"""Fields in, stored rows out, with no file in between; and odd texts to put in them."""

from pathlib import Path

import numpy as np
import polars as pl

from pipeline.ingest.cleaning.records import Rules, to_records
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.reader import Lines, Reader, Verdict
from pipeline.ingest.formats.values import mapped
from pipeline.settings.sources import Source

KEY = b"k" * 32
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ6cTkifQ.zq9gXk2lP0vR7sT4uW1yZ3aB5cD8eF6gH9iJ0kL"
UUID = "0b5f3c1e-7a42-4d9b-9c10-2f6e8a7d4b31"


class NoReader(Reader):
    read = mapping = None


def records_of(*requests, **settings):
    """Each request is a dict of fields."""
    requests = [{"time": "2026-03-10 10:00:00", "url": "/"} | request for request in requests]
    names = {name for request in requests for name in request}
    columns = {
        name: Coded.of(pl.Series([request.get(name) for request in requests], dtype=pl.String))
        for name in names
    }
    lines = Lines.judged(len(requests), Verdict.ACCEPTED)
    lines.fields = mapped(tuple((name, (name,)) for name in names), columns)
    rules = Rules(Source(**settings), KEY, "UTC", Path())
    return to_records(lines, np.arange(len(requests)), NoReader(name="table"), rules)


def stored(*requests, **settings):
    records = records_of(*requests, **settings)
    return records.numbers.with_columns(
        **{name: text.dense() for name, text in records.texts.items()}
    )


def column(name, field, values, **settings):
    return stored(*({field: value} for value in values), **settings)[name].to_list()


WORDS = """
    / / / ? & & = = # #/ #!/ ; + - _ . : @ ( ) [ ] , % %25 %2F %3F %26 %23 %3D %40 %20
    %C3%A9 %E9 %0A é É İ 茶 &amp; http:// https:// https%3A%2F%2F www. a.example :8080
    a id page Tea 7 2026 482913 reset token= key= sid= utm_source= UTM_Medium= gclid=
    _rsc= t=1773136800 ann@mail.example logo@2x.png 203.0.113.99 1.2.3.4 2001:db8::7
    Chrome/141.0.22.54 rv: (S(x)) aB3dE9fGh1 3f9a0c7e5b1d2a48 B07XJ8C8F5 brewing
"""
PIECES = [*WORDS.split(), " ", "\n", "from ", JWT, UUID]


def odd_text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(10)))
