// Unpacks each source's numbers, and keeps every section drawn for the window's width, or for paper.

// A curve is [its first month, counted from January 1970, then one or more packed columns].
function monthly(curve, ...columns) {
  if (!curve) return [];
  const values = d3.zip(...columns.map((column) => unpack(curve[1 + column])));
  return values.map((own, step) => [Date.UTC(1970, curve[0] + step), ...own]);
}

function fanChart(series, months) {
  const actual = monthly(series.actual, 0).slice(-months);
  const forecast = monthly(series.fan, 0);
  const last = actual.at(-1);
  const from = last && forecast.length && d3.utcMonth.count(last[0], forecast[0][0]) === 1 ? last : null;
  return {
    title: `${series.name}: ${series.measure.words} by month`,
    measure: series.measure,
    forecastFrom: forecast.length && (from || forecast[0])[0],
    bands: [
      { label: "95% range", style: BAND_STYLES.outer, points: monthly(series.fan, 3, 4), from },
      { label: "80% range", style: BAND_STYLES.inner, points: monthly(series.fan, 1, 2), from },
    ],
    lines: [
      { label: "Actual", style: LINE_STYLES.actual, points: actual },
      { label: "Before overrides", style: LINE_STYLES.model, points: monthly(series.model, 0), from },
      { label: "Forecast", style: LINE_STYLES.forecast, points: forecast, from },
    ],
  };
}

function scenarioChart(series, paths) {
  const lines = paths.map(([label, path], place) => ({
    label,
    style: SCENARIO_STYLES[place % SCENARIO_STYLES.length],
    points: monthly([series.fan[0], path], 0),
  }));
  lines.push({ label: "Forecast", style: LINE_STYLES.forecast, points: monthly(series.fan, 0) });
  return { title: `${series.name}: ${series.measure.words} under each scenario`, measure: series.measure, lines };
}

// Gives a <select> an option for each item, keeps its choice where it can, and returns the item chosen.
function offer(select, items, labelOf) {
  const labels = items.map(labelOf);
  const place = Math.max(0, labels.indexOf(select.value));
  if (labels.join("\n") !== [...select.options].map((option) => option.value).join("\n")) {
    select.replaceChildren(...labels.map((label) => new Option(label, label)));
  }
  select.selectedIndex = place;
  select.hidden = items.length < 2;
  return items[place];
}

function drawWide(section, chart) {
  const element = section.querySelector("figure");
  const width = widthOf(element);
  drawChart(element, chart, { width, height: Math.max(210, Math.round(width * 0.28)) });
}

function headlineSection(section, source) {
  const own = source.series.filter((series) => series.name === source.series[0].name && series.fan);
  return () => {
    const series = offer(section.querySelector("select"), own, (each) => each.measure.label);
    drawWide(section, fanChart(series, widthOf(section) < 500 ? 36 : 96));
  };
}

function scenariosSection(section, { series, scenarios }) {
  return () => scenarios && drawWide(section, scenarioChart(series[scenarios.series], scenarios.paths));
}

// A table that is too wide for the window gives each row a block of its own, with a heading on every cell.
function fitTables() {
  const holders = [...document.querySelectorAll(".scroll")];
  for (const holder of holders) holder.classList.remove("stacked");
  for (const holder of holders.filter((each) => !isPrinting && each.scrollWidth > each.clientWidth)) {
    const headings = [...holder.querySelectorAll("thead th")].map((heading) => heading.textContent);
    for (const cell of holder.querySelectorAll("td:not([colspan])")) cell.dataset.heading = headings[cell.cellIndex];
    holder.classList.add("stacked");
  }
}

const SECTIONS = { headline: headlineSection, why: whySection, nights: nightsSection, scenarios: scenariosSection, gallery: gallerySection };
const painters = [];
for (const packed of document.querySelectorAll("article > script")) {
  const source = JSON.parse(packed.textContent);
  for (const series of source.series) Object.assign(series, { measure: source.measures[series.measure], components: source.components });
  for (const section of packed.parentElement.querySelectorAll("[data-part]")) {
    const draw = SECTIONS[section.dataset.part](section, source);
    section.addEventListener("input", draw);
    painters.push(draw);
  }
}

let paintedWidth;
function paint() {
  paintedWidth = innerWidth;
  fitTables();
  for (const painter of painters) painter();
}

// A phone resizes its window whenever the address bar slides away, so only a new width counts.
addEventListener("resize", () => innerWidth === paintedWidth || paint());
// An opened section and the ranges take room that could not be measured before.
for (const event of ["toggle", "change"]) addEventListener(event, fitTables, { capture: true });

let openedForPrint = [];
addEventListener("beforeprint", () => {
  isPrinting = true;
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
  paint();
});
addEventListener("afterprint", () => {
  isPrinting = false;
  for (const details of openedForPrint) details.open = false;
  paint();
});
paint();
