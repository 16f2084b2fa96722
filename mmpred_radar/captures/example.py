"""The simulated capture that comes with mmpred. `make example` writes it."""

from pathlib import Path

EXAMPLE = Path(__file__).with_name("example.parquet")


def find_capture(path: Path) -> Path:
    """`example` is that capture, unless a file has that name."""
    return EXAMPLE if path == Path(EXAMPLE.stem) and not path.exists() else path
