// The table: a page of the matching rows in the chosen order, and all of them as a download.

const PAGE_ROWS = 10;
const table = { rows: [], start: 0, measure: null, isFalling: true };

function showTable(matching) {
  const { measure, isFalling } = table;
  const key = (row) => (isFalling ? -row[measure] : row[measure]);
  const inOrder = (a, b) => Number.isNaN(key(a)) - Number.isNaN(key(b)) || key(a) - key(b) || a.id - b.id;
  table.rows = [...matching].sort(inOrder);
  for (const heading of document.querySelectorAll("th")) {
    heading.ariaSort = heading.id !== `by-${measure}` ? null : isFalling ? "descending" : "ascending";
  }
  turnTo(0);
}

function turnTo(start) {
  table.start = start;
  const stop = Math.min(start + PAGE_ROWS, table.rows.length);
  document.querySelector("tbody").replaceChildren(...table.rows.slice(start, stop).map(tableRow));
  byId("position").textContent = stop ? `${plain(start + 1)}–${plain(stop)} of ${plain(table.rows.length)}` : "Nothing to show";
  byId("previous").disabled = start === 0;
  byId("next").disabled = stop === table.rows.length;
}

function tableRow(row) {
  const pattern = element("td");
  for (const side of sides) {
    if (side === "consequent") pattern.append(element("span", {}, "→"));
    row[side].forEach((name, place) => {
      if (place && side === "consequent" && report.kind === "tertius") pattern.append(element("span", {}, "or"));
      pattern.append(element("button", { className: side, onclick: () => pickItem(name, side) }, name));
    });
  }
  pattern.append(element("p", { className: "sentence" }, sentenceOf(row)));
  return element("tr", {}, pattern, ...measures.map((measure) => element("td", {}, numberText(measure, row[measure]))));
}

function sortBy(measure) {
  table.isFalling = measure === table.measure ? !table.isFalling : !report.bestWhenLow.includes(measure);
  table.measure = measure;
  showTable(table.rows);
}

function download() {
  const href = URL.createObjectURL(new Blob([csvOf(table.rows)], { type: "text/csv" }));
  element("a", { href, download: `${report.noun}.csv` }).click();
  URL.revokeObjectURL(href);
}

function setUpTable() {
  const headings = measures.map((measure) =>
    element("th", { id: `by-${measure}` }, element("button", { onclick: () => sortBy(measure) }, spoken(measure))),
  );
  document.querySelector("thead tr").append(element("th", {}, sides.length > 1 ? "if → then" : "itemset"), ...headings);
  byId("previous").onclick = () => turnTo(table.start - PAGE_ROWS);
  byId("next").onclick = () => turnTo(table.start + PAGE_ROWS);
  byId("download").onclick = download;
  sortBy(report.order);
}
