"""Text tables as people save them: any separator, decimal commas, a title above the header."""

import csv
import io
import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from mmpred_models.core.errors import InputError
from tasks.data.frames import Array

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_SEARCH_LINES = 50


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def decode(content: bytes, source: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text ({error}). Save it as CSV UTF-8.") from error


class Table:
    """The rows under the first line that `is_header` accepts."""

    def __init__(
        self, content: bytes, source: object, is_header: Callable[[list[str]], bool], expected: str
    ) -> None:
        self.source = source
        text = io.StringIO(decode(content, source), newline=None)
        self.names, separator, self.header_line = self._find_header(text, is_header, expected)
        try:
            self.cells = pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                names=range(len(self.names) + 1),  # The spare takes a trailing separator.
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            ).dropna(how="all")
        except pd.errors.ParserError as error:
            raise InputError(f"{source}: below the header, {str(error).strip()}") from error
        if len(spare := self.cells[len(self.names)].dropna()):
            raise InputError(f"{self._line(spare.index[0])} has more fields than the header")

    def _find_header(
        self, text: io.StringIO, is_header: Callable[[list[str]], bool], expected: str
    ) -> tuple[list[str], str, int]:
        for number in range(1, HEADER_SEARCH_LINES + 1):
            line = text.readline(csv.field_size_limit() - 1)
            for separator in SEPARATORS:
                fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if is_header(names := [field.strip() for field in fields]):
                    return names, separator, number
        raise InputError(f"{self.source} has no header with {expected}")

    def _line(self, row: int) -> str:
        return f"{self.source}, line {self.header_line + 1 + row}"

    def find(self, name: str) -> int | None:
        """The column called `name`. Exact case wins, since `Y` may stand beside `y`, the year."""
        exact = [i for i, found in enumerate(self.names) if found == name]
        matches = exact or [i for i, found in enumerate(self.names) if plain(found) == plain(name)]
        if len(matches) > 1:
            raise InputError(f"{self.source} has {len(matches)} columns called {name}")
        return matches[0] if matches else None

    def column(self, index: int, required: bool = False) -> Array:
        cells = self.cells[index]
        numbers = cells
        if not pd.api.types.is_numeric_dtype(cells):
            numbers = pd.to_numeric(cells.str.strip().str.replace(",", "."), errors="coerce")
        if len(bad := cells[numbers.isna() & (cells.notna() | required)]):
            found = "nothing" if pd.isna(bad.iloc[0]) else repr(bad.iloc[0])
            raise InputError(
                f"{self._line(bad.index[0])}: column {self.names[index] or index + 1} needs a "
                f"number, but holds {found}"
            )
        return numbers.to_numpy(np.float64)


def read_columns(content: bytes, source: object, names: Sequence[str]) -> Array:
    """(rows, len(names)), from a table that must have all of `names`, filled in."""
    wanted = set(map(plain, names))
    table = Table(
        content,
        source,
        lambda found: 2 * len(wanted & set(map(plain, found))) > len(wanted),
        f"the columns {', '.join(names[:6])}{', ...' * (len(names) > 6)}",
    )
    columns = []
    for name in names:
        if (index := table.find(name)) is None:
            raise InputError(f"{source} has no column {name}")
        columns.append(table.column(index, required=True))
    return np.stack(columns, 1)
