"""Reading landings, and joining them to a goal's outcomes and history by session."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

KEY = "session_id"
OUTCOME_COLUMNS = (KEY, "visitor_id", "reached", "reached_step", "value")
# Below this, starting threads costs more than reading.
FEW_ROWS = 10_000


def read_coded(
    file: Path,
    columns: Collection[str] | None = None,
    first_visitor: int | None = None,
    last_visitor: int | None = None,
    sessions_of: pa.Table | None = None,
) -> pa.Table:
    """Those of the columns that the file has, with text as dictionary codes.

    Row groups that hold no visitor of the range are passed over. With `sessions_of`, only
    its sessions are kept, a row group at a time.
    """
    metadata = pq.read_metadata(file)
    names, groups = metadata.schema.names, range(metadata.num_row_groups)
    wanted = [name for name in names if columns is None or name in columns]
    chosen = [group for group in groups if metadata.row_group(group).num_rows]
    if first_visitor is not None and last_visitor is not None:
        place = names.index("visitor_id")
        spans = {group: metadata.row_group(group).column(place).statistics for group in chosen}
        chosen = [g for g, s in spans.items() if s.max >= first_visitor and s.min <= last_visitor]
    reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=wanted)
    if sessions_of is None or not chosen:
        return reader.read_row_groups(chosen, wanted, use_threads=metadata.num_rows > FEW_ROWS)
    return pa.concat_tables(
        among(reader.read_row_group(group, wanted, use_threads=False), sessions_of)
        for group in chosen
    )


def among(rows: pa.Table, others: pa.Table) -> pa.Table:
    """The rows whose session the others have too."""
    return rows.filter(pc.is_in(rows[KEY], others[KEY].combine_chunks()))


def joined(rows: pa.Table, others: pa.Table) -> pa.Table:
    """A left join that keeps the order of the rows, and adds the columns that they lack."""
    places = pc.index_in(rows[KEY], others[KEY].combine_chunks())
    for name in others.column_names:
        if name not in rows.column_names:
            rows = rows.append_column(name, others[name].take(places))
    return rows


def described(outcomes: pa.Table, *attributes: pa.Table) -> pa.Table:
    """A few outcomes with their columns of these tables, which may be large."""
    for table in attributes:
        outcomes = joined(outcomes, among(table, outcomes))
    return outcomes


def of_visitors(rows: pa.Table, first_visitor: int, last_visitor: int) -> pa.Table:
    visitors = rows["visitor_id"].to_numpy()
    return rows.filter(np.logical_and(first_visitor <= visitors, visitors <= last_visitor))
