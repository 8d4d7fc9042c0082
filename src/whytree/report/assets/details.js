// The panel that describes the chosen node.

const MOST_CLASSES_LISTED = 12;

/** Each node holds its own column's condition, already merged with those above it. */
function ruleOf(node) {
  const byColumn = new Map();
  for (const step of pathTo(node).slice(1)) byColumn.set(step.parent.split.column, step.rule);
  return byColumn.size ? [...byColumn.values()] : ["all rows"];
}

function distribution(node) {
  const total = totalOf(node.counts);
  const counts = new Map(node.counts);
  const estimates = new Map(node.estimates);
  const largest = [...new Set([...counts.keys(), ...estimates.keys()])];
  const sum = (amounts, classes) => totalOf(classes.map((at) => [at, amounts.get(at) ?? 0]));
  largest.sort((a, b) => sum(counts, [b]) - sum(counts, [a]));
  const rest = largest.splice(MOST_CLASSES_LISTED);
  const row = (name, hue, classes) => {
    const count = sum(counts, classes);
    const bar = element("i");
    Object.assign(bar.style, { width: `${(100 * count) / total}%`, background: hue });
    const amount = count.toLocaleString("en-US", { maximumFractionDigits: count < 1 ? 4 : 2 });
    const texts = [amount, percentText(count / total, 1)];
    if (node.estimates) texts.push(percentText(sum(estimates, classes), 1));
    const cells = texts.map((text) => element("td", {}, text));
    const heading = element("th", { scope: "row" }, name);
    return element("tr", {}, heading, element("td", { class: "bar" }, bar), ...cells);
  };
  const rows = largest.map((at) => row(model.classes[at], model.hues[at], [at]));
  if (rest.length) rows.push(row(`${rest.length} more`, "#8d939c", rest));
  const headings = ["", "", "Count", "Observed", ...(node.estimates ? [model.estimate] : [])];
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  return element("table", { class: "bars" }, element("thead", {}, head), ...rows);
}

function showDetails(node) {
  const kind = node.split?.dictated ? "Dictated split" : node.split ? "Split" : "Leaf";
  // A split leads with what it observed, and a leaf with what it predicts.
  const [lead, other] = node.split ? [node.observed, node.estimate] : [node.answer, node.observed];
  const beside = node.counts || other === lead ? [] : [other];
  const facts = [...beside, `${node.size}, ${node.facts}`];
  byId("node-title").textContent = `${kind} · node ${node.id}`;
  byId("node-answer").textContent = titled(node, lead);
  byId("node-facts").textContent = facts.filter(Boolean).join(" · ");
  byId("node-rule").replaceChildren(...ruleOf(node).map((text) => element("li", {}, text)));
  byId("node-classes").replaceChildren(...(node.counts?.length ? [distribution(node)] : []));
  const working = byId(`working-${node.id}`) ?? byId("working-absent");
  byId("node-working").replaceChildren(working.content.cloneNode(true));
  byId("details").scrollTop = 0;
  stackWideTables();
}

/** The panel takes its room from the pane. A tree that was all in view stays so, if it is legible. */
function showPanel(open) {
  if (byId("details").hidden !== open) return;
  const wasWhole = shows(wholeBox());
  byId("details").hidden = !open;
  if (wasWhole && !isNarrow() && fittingZoom(wholeBox()) >= 0.9 * READABLE_ZOOM) fit();
  stackWideTables();
}

const closeDetails = () => showPanel(false);
