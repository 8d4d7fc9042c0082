// One row's prediction, by the rules of predict/. A value is a number, a category's code
// (-1 for one that the tree does not list), or NaN if missing.

function branchOf(split, value) {
  if (Number.isNaN(value)) return split.missing;
  if (split.codes) return split.codes[value] ?? split.unseen;
  // Cuts arrive as text, since JSON has no infinity.
  return split.cuts.filter((cut) => Number(cut) < value).length;
}

/** Every node where a share of the row ends. */
function endsOf(values) {
  const ends = [];
  const waiting = [{ node: root, share: 1 }];
  while (waiting.length) {
    const { node, share } = waiting.pop();
    const branch = node.split ? branchOf(node.split, values[node.split.column]) : model.stop;
    if (branch === model.stop) ends.push({ node, share });
    else if (branch !== model.spread) waiting.push({ node: node.children[branch], share });
    else {
      for (const child of node.children) {
        const part = node.weight ? child.weight / node.weight : 1 / node.children.length;
        waiting.push({ node: child, share: share * part });
      }
    }
  }
  return ends;
}

function probabilitiesOf(ends) {
  const probabilities = model.classes.map(() => 0);
  for (const { node, share } of ends) {
    // A refit may leave a node with no rows, and it then answers as its parent does.
    const value = node.estimates ?? pathTo(node).findLast((step) => step.weight).counts;
    const total = node.estimates ? 1 : totalOf(value);
    for (const [at, amount] of value) probabilities[at] += (share * amount) / total;
  }
  return probabilities;
}

/** The likeliest or cheapest class; the first of any tie. */
function decide(probabilities) {
  const cost = (predicted) =>
    probabilities.reduce((sum, share, actual) => sum + share * model.costs[actual][predicted], 0);
  const merit = probabilities.map((share, at) => (model.costs ? -cost(at) : share));
  const best = Math.max(...merit);
  return merit.findIndex((one) => one >= best - model.tolerance);
}
