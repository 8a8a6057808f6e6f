// Ties the filters to the table and the figures.

const figuresOf = (charts, parentOf) => Object.entries(charts).map(([name, spec]) => new Figure(name, spec, byId(parentOf(name))));
const rowFigures = figuresOf(report.rowCharts, () => "plots");
const fixedFigures = [
  ...figuresOf(report.fixedCharts, (name) => (name === "run" ? "run-figures" : "data-figures")),
  ...figuresOf(report.curves, () => "curves"),
];
// The figures that are out of date, each with the rows to draw.
const waiting = new Map();

function refresh() {
  const matching = matchingRows();
  const part = matching.length < rows.length ? `${plain(matching.length)} of ` : "";
  byId("matches").textContent = `${part}${plain(rows.length)} ${rows.length === 1 ? report.noun.slice(0, -1) : report.noun}`;
  byId("tooltip").hidden = true;
  showPicks();
  showTable(matching);
  redraw(rowFigures, matching);
}

// One figure at a time, so that the page answers the reader in between.
async function redraw(figures, chosen) {
  for (const figure of figures) waiting.set(figure, chosen);
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  while (waiting.size) {
    await new Promise((resume) => setTimeout(resume));
    const [[figure, itsRows]] = waiting;
    waiting.delete(figure);
    await figure.draw(itsRows).catch(reportError);
  }
  document.body.ariaBusy = "false";
}

function drawAll() {
  refresh();
  redraw(fixedFigures);
}

setUpFilters();
setUpTable();
drawAll();

// A phone changes the height whenever it hides its address bar.
let drawnWidth = innerWidth;
addEventListener("resize", afterPause(() => {
  if (drawnWidth !== innerWidth) drawAll();
  drawnWidth = innerWidth;
}));
