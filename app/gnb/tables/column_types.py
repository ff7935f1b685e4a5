"""A column's Arrow type, also where it differs from one file or batch to the next."""

import pyarrow as pa

from gnb.errors import BadTable
from gnb.tables import cells


def plain(column: pa.ChunkedArray) -> pa.Array:
    """Return one array, of a type that the readers of files give too."""
    kind = plain_type(column.type)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(column.type.index_type, kind))
    return (column if column.type == kind else column.cast(kind)).combine_chunks()


def plain_type(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """Text can hold what no other type does."""
    if len(kinds) == 1:
        return next(iter(kinds))
    schemas = [pa.schema({"": kind}) for kind in sorted(kinds, key=str)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def as_field(column: pa.Array, field: pa.Field) -> pa.Array:
    """Give a column the field's type, unless that would change a value, as it may a long id."""
    if column.type == field.type:
        return column
    # As text, a float32 is 5.1 and not 5.099999904632568, and an integer needs only its digits.
    by_text = (
        field.type == pa.string() or column.type == pa.float32() or pa.types.is_decimal(field.type)
    )
    try:
        return (cells.as_text(column) if by_text else column).cast(field.type)
    except pa.ArrowInvalid as cause:
        raise BadTable(
            f"The column {field.name!r} has several types, and its {column.type} values do not "
            f"fit {field.type} ({cause}). Give it one type, such as text."
        ) from cause


def with_schema(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema.equals(schema):
        return batch
    return pa.record_batch(list(map(as_field, batch.columns, schema)), schema=schema)
