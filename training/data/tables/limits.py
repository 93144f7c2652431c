"""What a table may cost to read. The limit on a line is in `generation.text.lines`."""

MOST_COLUMNS = 1000
MOST_EXPANSION = 200
"""Real tables unpack to between 3 and 30 times their size."""
ALWAYS_UNPACKED = 16_000_000
"""A file may unpack to this many bytes, however small it is."""
PARSER_MEMORY = 1_500_000_000
"""For the process that parses a workbook or a Parquet file."""
LARGEST_JSON_OBJECT = 500_000_000
MOST_JSON_VALUES = 5_000_000
"""These two are for a document that is one object, which has to be read whole."""


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(f"it is over the limit of {MOST_COLUMNS:,} columns. Remove some")


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_EXPANSION * packed):
        raise ValueError(
            f"it is over the limit of unpacking to {MOST_EXPANSION} times its size. "
            "If it is a real table, save it as an uncompressed CSV file"
        )
