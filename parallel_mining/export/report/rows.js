// The embedded rules or itemsets, and how one reads: as numbers, as a sentence and as a line of CSV.
// Labels reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const report = JSON.parse(byId("report").textContent);
const sides = Object.keys(report.sides);
const measures = Object.keys(report.measures);
const rows = Array.from({ length: report.size }, (_, id) => ({ id }));

for (const [side, { offsets, items }] of Object.entries(report.sides)) {
  const names = items.map((item) => report.names[item]);
  for (const row of rows) row[side] = names.slice(offsets[row.id], offsets[row.id + 1]);
}
for (const [measure, packed] of Object.entries(report.measures)) {
  const text = atob(packed);
  const bytes = new DataView(new ArrayBuffer(text.length));
  for (let at = 0; at < text.length; at++) bytes.setUint8(at, text.charCodeAt(at));
  for (const row of rows) row[measure] = bytes.getFloat64(8 * row.id, true);
}

const itemsOf = (row) => sides.flatMap((side) => row[side]);
const spoken = (measure) => measure.replaceAll("_", " ");
const isPercentage = (measure) => report.percentages.includes(measure) || measure.endsWith("_rate");
const plain = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });

function numberText(measure, value) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "–" : plain(value);
  if (isPercentage(measure)) return `${(100 * value).toPrecision(3)}%`;
  if (measure.endsWith("count")) return plain(value);
  return Math.abs(value) >= 999.5 ? plain(Math.round(value)) : value.toPrecision(3);
}

function listed(labels, word = "and") {
  return labels.length > 1 ? `${labels.slice(0, -1).join(", ")} ${word} ${labels.at(-1)}` : labels[0];
}

const SENTENCES = {
  itemsets: (row, say) => `${say("support")} of all ${report.unit} have ${listed(row.items)}.`,
  rules: (row, say) =>
    `Of the ${report.unit} with ${listed(row.antecedent)}, ${say("confidence")} also have ${listed(row.consequent)}: ` +
    `${say("lift")} times the rate among all ${report.unit}.`,
  tertius({ antecedent, consequent, counter_rate }, say) {
    const subject = antecedent.length ? `Rows with ${listed(antecedent)}` : "Rows";
    const claim = consequent.length ? `have ${listed(consequent, "or")}` : "do not occur";
    return `${subject} ${claim}, ${counter_rate ? `except for ${say("counter_rate")} of all rows` : "without exception"}.`;
  },
};
const sentenceOf = (row) => SENTENCES[report.kind](row, (measure) => numberText(measure, row[measure]));

// As pmine writes it: a list opens with a brace, so a spreadsheet takes no label for a formula.
function csvOf(chosen) {
  const list = ({ offsets, items }, id) => {
    const names = items.slice(offsets[id], offsets[id + 1]).map((item) => report.csvNames[item]);
    return `"{${names.join(", ").replaceAll('"', '""')}}"`;
  };
  const number = (value) => String(value).replace("Infinity", "inf").toLowerCase();
  const lines = chosen.map((row) => [
    ...sides.map((side) => list(report.sides[side], row.id)),
    ...measures.map((measure) => number(row[measure])),
  ]);
  return [[...sides, ...measures], ...lines].map((cells) => `${cells.join(",")}\n`).join("");
}
