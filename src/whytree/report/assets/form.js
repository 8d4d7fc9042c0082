// The form for one row: its answer, and its path in the picture.

const form = byId("row");

/** A field's value as the tree holds it. Dates count days, and date-times microseconds. */
function heldValue(field) {
  if (field.value === "") return NaN;
  if (field.type === "date") return field.valueAsNumber / 86400000;
  return field.type === "datetime-local" ? field.valueAsNumber * 1000 : Number(field.value);
}

function remarkOn(ends, probabilities, decision) {
  const { node } = ends[0];
  const share = probabilities
    ? `${percentText(probabilities[decision])} ${model.classes[decision]}. `
    : "";
  if (ends.length > 1) return `${share}Gaps send the row to ${ends.length} nodes, each in part.`;
  if (!node.split) return `${share}The row reaches node ${node.id}.`;
  return `${share}The row stops at node ${node.id}, where no branch takes its value.`;
}

function answerRow() {
  const fields = [...form.querySelectorAll("[data-column]")];
  const unreadable = fields.find((field) => field.validity.badInput);
  if (unreadable) {
    return showAnswer(
      "",
      `${unreadable.labels[0].firstElementChild.textContent} is incomplete.`,
      [],
    );
  }
  const values = Object.fromEntries(
    fields.map((field) => [field.dataset.column, heldValue(field)]),
  );
  const ends = endsOf(values).sort((a, b) => b.share - a.share);
  const probabilities = model.classes.length ? probabilitiesOf(ends) : null;
  const decision = probabilities && decide(probabilities);
  const answer = probabilities ? model.classes[decision] : ends[0].node.answer;
  const reached = ends.map(({ node }) => node);
  showAnswer(answer, remarkOn(ends, probabilities, decision), reached);
  choose(reached[0]);
}

function showAnswer(answer, remark, reached) {
  byId("answer").textContent = answer;
  byId("remark").textContent = remark;
  light(reached);
}

function startForm() {
  const hint = byId("remark").textContent;
  form.addEventListener("input", answerRow);
  form.addEventListener("reset", () => showAnswer("", hint, []));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    answerRow();
  });
}
