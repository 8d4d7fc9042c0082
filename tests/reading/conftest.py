import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes as a file, or rows as a workbook, and gives its path."""

    def save(content, name=None):
        path = tmp_path / (name or ("table.xlsx" if isinstance(content, list) else "table.csv"))
        if isinstance(content, list):
            import openpyxl

            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=["csv", "excel"])
def one_column(request, saved):
    """Saves these texts as column `x`, beside a column of labels, in each format."""

    def save(cells):
        rows = [["x", "y"], *([cell, "ab"[at % 2]] for at, cell in enumerate(cells))]
        if request.param == "excel":
            return saved(rows)
        return saved("".join(f'"{x}",{y}\n' if "," in x else f"{x},{y}\n" for x, y in rows))

    return save
