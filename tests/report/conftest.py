import pytest
from browser import chromium
from tables import EXAMPLES

import whytree


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from a file. Any request, dialog or console message fails the test."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    page.set_default_timeout(15_000)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    for event in ("console", "pageerror"):
        page.on(event, faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    def opened(*arguments, **options):
        path.write_text(whytree.export_html(*arguments, **options), "utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def penguins():
    table = whytree.read_table(EXAMPLES / "penguins.csv")
    X, y = table.drop("species"), table["species"]
    return whytree.DecisionTreeClassifier(max_depth=3).fit(X, y), X, y
