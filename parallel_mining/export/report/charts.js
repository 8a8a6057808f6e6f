// The figures. Their specifications come from pmine's charts; here they get their width, rows and clicks.

class Figure {
  constructor(name, { title, $schema, autosize, ...spec }, parent) {
    Object.assign(this, { name, spec, autosize, drawing: element("div", { className: "drawing" }) });
    this.hasBrush = spec.params.some(({ name }) => name === "brush");
    const hint = this.hasBrush ? " Drag to zoom in." : "";
    const caption = element("figcaption", {}, element("h3", {}, title.text), element("p", {}, title.subtitle + hint));
    parent.append(element("figure", { id: `${name}-figure`, className: "card" }, caption, this.drawing));
  }

  // `chosen` is for a chart that has no data of its own.
  async draw(chosen) {
    this.view?.finalize();
    if (chosen?.length === 0) return this.drawing.replaceChildren(`No ${report.noun} to draw.`);
    const width = this.drawing.clientWidth;
    this.spec.params.find(({ name }) => name === "room").value = width;
    const { view } = await vegaEmbed(this.drawing, { data: { name: "rows" }, ...this.spec, width, padding: 4 }, {
      mode: "vega-lite",
      actions: false,
      // Thousands of points are too many for SVG.
      renderer: this.name === "scatter" ? "canvas" : "svg",
      tooltip: showTooltip,
      patch: (compiled) => {
        // Copies, because Vega writes into its rows.
        if (chosen) compiled.data.find(({ name }) => name === "rows").values = chosen.map((row) => ({ ...row }));
        // Given to Vega-Lite, it would bring a false warning about fitting the height.
        return { ...compiled, autosize: this.autosize };
      },
    });
    this.view = view;
    view.addEventListener("click", (_, item) => item?.datum && pickMark(item.datum));
    if (this.hasBrush) this.drawing.onpointerup = () => pickRanges(view.signal("brush"));
  }
}

function pickMark(datum) {
  const { id, label, side, outcome } = datum;
  if (id !== undefined && !datum.is_item) {
    pick(sides.map((side) => rows[id][side].join(", ")).join(" → "), (row) => row.id === id);
  } else if (datum.rules) {
    const joiner = report.kind === "tertius" ? " or " : ", ";
    pick(`${label} → ${outcome}`, (row) => row.antecedent.includes(label) && row.consequent.join(joiner) === outcome);
  } else if (label !== undefined) {
    pickItem(label, side);
  } else if (datum.itemsets) {
    pick(`length ${datum.length}`, (row) => itemsOf(row).length === datum.length);
  }
}

function pickRanges(brush) {
  const ranges = Object.entries(brush).map(([measure, ends]) => [measure, Math.min(...ends), Math.max(...ends)]);
  if (!ranges.length) return;
  const words = ranges.map(([measure, ...ends]) => `${spoken(measure)} ${ends.map((end) => numberText(measure, end)).join("–")}`);
  pick(words.join(", "), (row) => ranges.every(([measure, least, most]) => least <= row[measure] && row[measure] <= most));
}

function showTooltip(_handler, event, _item, value) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !value;
  if (!value) return;
  const row = rows[value.id];
  const facts = row ? measures.map((measure) => [spoken(measure), numberText(measure, row[measure])]) : Object.entries(value);
  tooltip.textContent = [...(row ? [sentenceOf(row)] : []), ...facts.map((fact) => fact.join(": "))].join("\n");
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  const fitsBelow = event.clientY + 14 + tooltip.offsetHeight < innerHeight;
  tooltip.style.top = `${event.clientY + (fitsBelow ? 14 : -14 - tooltip.offsetHeight)}px`;
}
