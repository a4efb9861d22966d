"""What an event is worth."""

import polars as pl

from pipeline.ingest.coded import Coded

CURRENCY = r"\p{Sc}|[\s']|^[A-Z]{3}|[A-Z]{3}$"


def amounts(values: Coded) -> pl.Series:
    """Null for what is negative or no number. Spreadsheets write $1,234.50 or 1.234,50 EUR."""

    def amount(value: pl.Expr) -> pl.Expr:
        text = value.cast(pl.String).str.replace_all(CURRENCY, "")
        number = (
            pl.when(text.str.contains(r"^[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?$"))
            .then(text.str.replace_all(",", ""))
            .when(text.str.contains(r"^([0-9]{1,3}(\.[0-9]{3})+|[0-9]+),[0-9]+$"))
            .then(text.str.replace_all(r"\.", "").str.replace(",", "."))
            .otherwise(text)
            .cast(pl.Float64, strict=False)
        )
        return pl.when(number.is_finite(), number >= 0).then(number)

    values = values.map(amount)
    return values.having(values.values.cast(pl.Float64)).dense()
