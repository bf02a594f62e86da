"""A table of data/builds, with the comments above its header."""

from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str]


@dataclass
class Table:
    path: Path
    comments: list[str]
    columns: list[str]
    rows: list[Row]

    @staticmethod
    def read(path: Path) -> "Table":
        lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line]
        header, *rows = [line.split("\t") for line in lines if not line.startswith("#")]
        blank = dict.fromkeys(header, "")
        comments = [line for line in lines if line.startswith("#")]
        return Table(path, comments, header, [blank | dict(zip(header, row, strict=False)) for row in rows])

    def named(self, name: str) -> list[Row]:
        return [row for row in self.rows if row["name"] == name]

    def replace(self, name: str, rows: list[Row]) -> None:
        """Packages stand in the order of their names."""
        self.rows = sorted([row for row in self.rows if row["name"] != name] + rows, key=lambda row: row["name"])

    def text(self) -> str:
        rows = ["\t".join(row.get(column, "") for column in self.columns) for row in self.rows]
        return "\n".join([*self.comments, "\t".join(self.columns), *rows, ""])


def joined_by_platform(rows: list[Row]) -> list[Row]:
    """Rows that differ only in `platforms` become one."""
    joined: dict[tuple[tuple[str, str], ...], Row] = {}
    for row in rows:
        key = tuple(sorted(cell for cell in row.items() if cell[0] != "platforms"))
        if key in joined:
            joined[key]["platforms"] += " " + row["platforms"]
        else:
            joined[key] = dict(row)
    return list(joined.values())
