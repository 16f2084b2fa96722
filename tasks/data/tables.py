"""Tables as people save them: any separator, decimal commas, a title on top; or parquet."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from mmpred_models.core.errors import InputError
from tasks.data.frames import Array

PARQUET = b"PAR1"
SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_SEARCH_LINES = 50

HeaderFinder = Callable[[list[str]], list[str] | None]
"""A line's fields -> the columns' names, or None to look further.

Names other than the fields themselves mean that the table has no header, and this line is data.
"""


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def decode(content: bytes, source: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text ({error}). Save it as UTF-8.") from error


@dataclass
class Table:
    source: object
    names: list[str]
    cells: pd.DataFrame
    """Columns by position. The index is each row's line in the file."""

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that there is. Exact case wins over any case."""
        for name in names:
            exact = [i for i, found in enumerate(self.names) if found == name]
            matches = exact or [
                i for i, found in enumerate(self.names) if plain(found) == plain(name)
            ]
            if len(matches) > 1:
                raise InputError(f"{self.source} has {len(matches)} columns called {name}")
            if matches:
                return matches[0]
        return None

    def column(self, index: int, required: bool = False) -> Array:
        """Blank cells become NaN, unless the column is `required`."""
        cells = numbers = self.cells[index]
        if not pd.api.types.is_numeric_dtype(cells):
            numbers = pd.to_numeric(
                cells.astype(str).str.strip().str.replace(",", "."), errors="coerce"
            )
        values = numbers.to_numpy(np.float64, na_value=np.nan)
        if len(
            bad := cells[~np.isfinite(values) if required else np.isnan(values) & cells.notna()]
        ):
            found = "nothing" if pd.isna(bad.iloc[0]) else repr(str(bad.iloc[0]))
            raise InputError(
                f"{self.source}, line {bad.index[0]}: column {self.names[index] or index + 1} "
                f"needs a number, but holds {found}"
            )
        return values

    def times(self, index: int) -> Array:
        """Numbers as they are; dates with times as seconds."""
        cells = self.cells[index]
        if not pd.api.types.is_numeric_dtype(cells):
            dates = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
            if dates.notna().all():
                return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
        return self.column(index, required=True)


def _read_parquet(content: bytes, source: object) -> Table:
    try:
        cells = pd.read_parquet(io.BytesIO(content))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is a damaged parquet file: {error}") from error
    cells = cells.reset_index(drop=cells.index.name is None)
    names = [str(name) for name in cells.columns]
    return Table(source, names, cells.set_axis(range(len(names)), axis=1).set_axis(cells.index + 1))


def _find_header(text: io.StringIO, header: HeaderFinder) -> tuple[list[str], str, int] | None:
    """The names, the separator and the first line of data, at which `text` is left."""
    for number in range(1, HEADER_SEARCH_LINES + 1):
        start, line = text.tell(), text.readline(csv.field_size_limit() - 1)
        for separator in SEPARATORS:
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            fields = [field.strip() for field in row]
            if names := header(fields):
                if names != fields:
                    text.seek(start)
                return list(names), separator, number + (names == fields)
    return None


def read_table(content: bytes, source: object, header: HeaderFinder, expected: str) -> Table:
    if content.startswith(PARQUET):
        return _read_parquet(content, source)
    text = io.StringIO(decode(content, source), newline=None)
    if not (found := _find_header(text, header)):
        raise InputError(f"{source} has no header with {expected}")
    names, separator, first_line = found
    # A row that is longer still is cut to the spares, and is refused below because of them.
    warnings.filterwarnings("ignore", category=pd.errors.ParserWarning, module=__name__)
    try:
        cells = pd.read_csv(
            text,
            sep=r"\s+" if separator == " " else separator,
            names=range(len(names) + 2),  # The spares take trailing separators.
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            na_values=["none", "NONE", "NAN", "Nan"],
            low_memory=False,
        ).dropna(how="all")
    except pd.errors.ParserError as error:
        raise InputError(f"{source}: below the header, {str(error).strip()}") from error
    cells.index += first_line
    if len(spare := cells.iloc[:, len(names) :].dropna(how="all")):
        raise InputError(f"{source}, line {spare.index[0]} has more fields than the header")
    return Table(source, names, cells)


def read_columns(content: bytes, source: object, names: Sequence[str]) -> Array:
    """(rows, len(names)), from a table that must have all of `names`, filled in."""
    wanted = set(map(plain, names))
    table = read_table(
        content,
        source,
        lambda fields: fields if 2 * len(wanted & set(map(plain, fields))) > len(wanted) else None,
        f"the columns {', '.join(names[:6])}{', ...' * (len(names) > 6)}",
    )
    columns = []
    for name in names:
        if (index := table.find(name)) is None:
            raise InputError(f"{source} has no column {name}")
        columns.append(table.column(index, required=True))
    return np.stack(columns, 1)
