// The panel that describes the chosen node.

const MOST_CLASSES_LISTED = 12;

/** Each node holds its own column's condition, already merged with those above it. */
function ruleOf(node) {
  const byColumn = new Map();
  for (const step of pathTo(node).slice(1)) byColumn.set(step.parent.split.column, step.rule);
  return byColumn.size ? [...byColumn.values()] : ["all rows"];
}

function distribution(node) {
  const total = node.counts.reduce((sum, [, count]) => sum + count, 0);
  const largest = [...node.counts].sort((a, b) => b[1] - a[1]);
  const rest = largest.splice(MOST_CLASSES_LISTED);
  const row = (name, hue, count) => {
    const bar = element("i");
    Object.assign(bar.style, { width: `${(100 * count) / total}%`, background: hue });
    const amount = count.toLocaleString("en-US", { maximumFractionDigits: count < 1 ? 4 : 2 });
    const cells = [amount, percentText(count / total)].map((text) => element("td", {}, text));
    const heading = element("th", { scope: "row" }, name);
    return element("tr", {}, heading, element("td", { class: "bar" }, bar), ...cells);
  };
  const rows = largest.map(([at, count]) => row(model.classes[at], model.hues[at], count));
  const others = rest.reduce((sum, [, count]) => sum + count, 0);
  if (others) rows.push(row(`${rest.length} more`, "#8d939c", others));
  return element("table", { class: "bars" }, ...rows);
}

function showDetails(node) {
  byId("node-title").textContent = `${node.split ? "Split" : "Leaf"} · node ${node.id}`;
  byId("node-answer").textContent = node.answer;
  byId("node-facts").textContent = node.facts;
  byId("node-rule").replaceChildren(...ruleOf(node).map((text) => element("li", {}, text)));
  byId("node-classes").replaceChildren(...(node.counts ? [distribution(node)] : []));
  const working = byId(`working-${node.id}`) ?? byId("working-absent");
  byId("node-working").replaceChildren(working.content.cloneNode(true));
  for (const part of [byId("details"), ...byId("details").children]) part.scrollTop = 0;
}
