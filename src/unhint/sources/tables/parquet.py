"""Parquet files. Values come out as they would from JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from unhint.errors import InputError
from unhint.sources.files import read_bytes
from unhint.sources.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_ROWS, refuse_over
from unhint.sources.tables.row import Row

BATCH_ROWS = 1024


def read_parquet(path: Path) -> Iterator[Row]:
    import pyarrow

    content = pyarrow.py_buffer(read_bytes(path))
    try:
        for number, fields in enumerate(_records(path, content), 1):
            yield Row(f"row {number}", fields)
    except (pyarrow.ArrowException, OSError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from None


def _records(path: Path, content: Any) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    metadata = parquet.read_metadata(content)
    chunks = [
        metadata.row_group(group).column(column)
        for group in range(metadata.num_row_groups)
        for column in range(metadata.num_columns)
    ]
    refuse_over(metadata.num_rows, MAX_ROWS, "rows", path)
    refuse_over(sum(chunk.num_values for chunk in chunks), MAX_CELLS, "cells", path)
    stored = sum(chunk.total_uncompressed_size for chunk in chunks)
    refuse_over(stored, MAX_FILE_BYTES, "unpacked bytes", path)

    # One stored string may stand in any number of cells, so they are measured before being copied.
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    table = parquet.ParquetFile(content, read_dictionary=list(texts))
    groups = [table.read_row_group(group) for group in range(metadata.num_row_groups)]
    arrays = (array for group in groups for column in group.columns for array in column.chunks)
    refuse_over(sum(map(_expanded_bytes, arrays)), MAX_FILE_BYTES, "unpacked bytes", path)
    for group in groups:
        for batch in group.to_batches(BATCH_ROWS):
            records = batch.to_pylist(maps_as_pydicts="strict")
            plain = orjson.dumps(records, default=_as_text, option=orjson.OPT_NON_STR_KEYS)
            yield from orjson.loads(plain)


def _expanded_bytes(array: Any) -> int:
    import pyarrow
    from pyarrow import compute

    if isinstance(array, pyarrow.DictionaryArray):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths, min_count=0).as_py())
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_expanded_bytes, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _expanded_bytes(array.values)
    return int(array.nbytes)


def _as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
