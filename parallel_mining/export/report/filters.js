// What the reader asks for: words, bounds on measures, and picks made by clicking. A row must pass them all.

const SIDE_WORDS = { antecedent: "if", consequent: "then" };
const PAUSE_MS = 150;
const form = byId("filters");
const picks = new Map();

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE_MS);
  };
}

function matchingRows() {
  const tests = [...picks.values()];
  for (const word of byId("search").value.toLowerCase().match(/\S+/g) ?? []) {
    const found = new Set(report.names.filter((name) => name.toLowerCase().includes(word)));
    tests.push((row) => sides.some((side) => row[side].some((name) => found.has(name))));
  }
  for (const measure of measures) {
    // Moving the exponent keeps a bound exact, where dividing by 100 would round a second time.
    const [least, most] = ["min", "max"].map((end) => {
      const [digits, exponent = 0] = byId(`${end}-${measure}`).value.split(/e/i);
      return digits ? Number(`${digits}e${exponent - 2 * isPercentage(measure)}`) : null;
    });
    if (least !== null) tests.push((row) => row[measure] >= least);
    if (most !== null) tests.push((row) => row[measure] <= most);
  }
  return rows.filter((row) => tests.every((test) => test(row)));
}

function pick(words, test) {
  picks.set(words, test);
  refresh();
}

function pickItem(name, side) {
  if (side in SIDE_WORDS) pick(`${SIDE_WORDS[side]} ${name}`, (row) => row[side].includes(name));
  else pick(`with ${name}`, (row) => itemsOf(row).includes(name));
}

function showPicks() {
  const buttons = [...picks.keys()].map((words) => {
    const onclick = () => picks.delete(words) && refresh();
    return element("button", { type: "button", title: "Remove this filter", onclick }, words);
  });
  byId("picks").replaceChildren(...buttons);
}

function setUpFilters() {
  for (const measure of measures) {
    const bound = (end) =>
      element("input", { id: `${end}-${measure}`, type: "number", step: "any", placeholder: end, ariaLabel: `${end} ${spoken(measure)}` });
    const name = spoken(measure) + (isPercentage(measure) ? " %" : "");
    byId("bounds").append(element("span", {}, name), bound("min"), bound("max"));
  }
  for (const value of report.names) byId("items").append(element("option", { value }));
  byId("side").hidden = sides.length === 1;
  byId("item").onchange = ({ target }) => {
    const name = report.names.find((known) => known.trim() === target.value.trim());
    target.setCustomValidity(name || !target.value ? "" : `None of these ${report.noun} has that item.`);
    if (!name) return target.reportValidity();
    target.value = "";
    pickItem(name, byId("side").value);
  };
  byId("search").oninput = byId("bounds").oninput = afterPause(refresh);
  form.onsubmit = (event) => event.preventDefault();
  form.onreset = () => {
    picks.clear();
    // The fields are emptied only after this event.
    setTimeout(refresh);
  };
}
