// Sorting tables, following a segment to its leaf, and copying the SQL.

function sortBy(heading) {
  const table = heading.closest("table");
  const numeric = !heading.classList.contains("words");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return {
      row,
      key: numeric ? Number(cell.dataset.value ?? -Number.MAX_VALUE) : cell.textContent,
    };
  });
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  keyed.sort((a, b) => compare(a.key, b.key) * (descending ? -1 : 1));
  // Emptied first: moving rows one by one out of a long table takes far longer.
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

async function copySql({ target }) {
  const sql = byId("sql-text");
  getSelection().selectAllChildren(sql);
  try {
    await navigator.clipboard.writeText(sql.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: press Ctrl+C";
  }
}

function startTables() {
  byId("segment-table").addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    if (target.closest("thead")) return sortBy(target.closest("th"));
    choose(nodes[target.textContent]);
    byId("workbench").scrollIntoView();
    view.chosen.parts.card.focus({ preventScroll: true });
  });
  byId("more-segments")
    ?.querySelector("button")
    .addEventListener("click", () => {
      byId("segment-table").classList.add("whole");
      byId("more-segments").remove();
    });
  byId("copy-sql")?.addEventListener("click", copySql);
}

startTree();
startTables();
if (form) startForm();
