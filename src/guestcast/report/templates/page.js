// Turns each source's packed numbers into charts, and runs its gallery.

const FIRST_CARDS = 12;
const MORE_CARDS = 48;
const PRINTED_CARDS = 60;
// Paper is laid out after the last chance to draw, so its widths are stated rather than measured.
const PRINTED_WIDTH = { wide: 690, card: 222 };
const SCENARIO_STYLES = 5;

let printing = false;

const unpack = (text) => text.split(",").map((value) => (value === "" ? NaN : +value));

// A curve is [its first month, counted from January 1970, packed values].
function monthly(...curves) {
  if (!curves[0]) return [];
  const columns = curves.map((curve) => unpack(curve[1]));
  return d3.zip(...columns).map((values, step) => [Date.UTC(1970, curves[0][0] + step), ...values]);
}

function fanChart(series, months) {
  const actual = monthly(series.actual).slice(-months);
  const forecast = monthly(series.forecast);
  const last = actual[actual.length - 1];
  const from = last && forecast.length && d3.utcMonth.count(last[0], forecast[0][0]) === 1 ? last : null;
  return {
    title: `${series.name}: history and forecast`,
    measure: series.measure,
    forecastFrom: forecast.length && (from || forecast[0])[0],
    bands: [
      { label: "95% range", style: "outer", points: monthly(series.lower_95, series.upper_95), from },
      { label: "80% range", style: "inner", points: monthly(series.p10, series.p90), from },
    ],
    lines: [
      { label: "Actual", style: "actual", points: actual },
      { label: "Before overrides", style: "model", points: monthly(series.model), from },
      { label: "Forecast", style: "forecast", points: forecast, from },
    ],
  };
}

function scenarioChart({ series, measure, baseline, paths }) {
  const lines = paths.map(([label, path], place) => ({
    label,
    style: `scenario scenario-${place % SCENARIO_STYLES}`,
    points: monthly(path),
  }));
  lines.push({ label: "Forecast", style: "forecast", points: monthly(baseline) });
  return { title: `${series} under each scenario`, measure, lines };
}

function nightlyChart(nights) {
  const nightly = (...columns) =>
    d3.zip(...columns.map((column) => unpack(nights[column])))
      .map((values, step) => [+d3.utcDay.offset(Date.parse(nights.first), step), ...values]);
  return {
    title: "Rooms on each coming night",
    daily: true,
    bands: [{ label: "80% range", style: "outer", points: nightly("p10", "p90") }],
    lines: [
      { label: "Rooms for sale", style: "capacity", points: nightly("available_rooms") },
      { label: "Same time last year", style: "earlier", points: nightly("same_time_last_year") },
      { label: "On the books", style: "actual", points: nightly("on_the_books") },
      { label: "Forecast", style: "forecast", points: nightly("forecast") },
    ],
  };
}

function drawWideCharts(article, data) {
  for (const element of article.querySelectorAll("[data-chart]")) {
    const width = printing ? PRINTED_WIDTH.wide : element.clientWidth;
    const chart = {
      headline: () => fanChart(data.series[0], width < 500 ? 36 : 96),
      scenarios: () => scenarioChart(data.scenarios),
      nights: () => nightlyChart(data.nights[element.dataset.property]),
    }[element.dataset.chart]();
    drawChart(element, chart, width, Math.max(210, Math.round(width * (chart.bands ? 0.28 : 0.2))));
    addLegend(element, [chart]);
  }
}

// Full-width letters, capitals and accents should not keep a name from being found.
const searchable = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function gallery(section, data) {
  const [search, measure, history] = section.querySelectorAll("input, select");
  const [button, status] = ["button", "[role=status]"].map((selector) => section.querySelector(selector));
  const names = data.series.map((series) => searchable(series.name));
  let wanted = FIRST_CARDS;

  function draw() {
    const words = searchable(search.value).split(/\s+/);
    const found = data.series.filter(
      (series, place) =>
        series.measure === data.measures[measure.value] && words.every((word) => names[place].includes(word)),
    );
    const shown = found.slice(0, printing ? Math.max(wanted, PRINTED_CARDS) : wanted + spare(found.length));
    const cards = d3.select(section).select(".cards").html("").selectAll("figure").data(shown).enter().append("figure");
    const captions = cards.append("figcaption");
    captions.append("strong").text((series) => series.name);
    captions.append("span").text((series) => series.caption);
    const holders = cards.append("div").attr("class", "chart");
    const width = printing || !shown.length ? PRINTED_WIDTH.card : holders.node().clientWidth;
    holders.each((series, place, elements) =>
      drawChart(elements[place], fanChart(series, +history.value), width, printing ? 115 : 150),
    );
    addLegend(d3.select(section).select(".key").html("").node(), shown.map((series) => fanChart(series, 1)));
    const count = d3.format(",");
    status.textContent = found.length
      ? `${measure.selectedOptions[0].text}: ${count(shown.length)} of ${count(found.length)} series.`
      : "No series of that name.";
    button.hidden = shown.length === found.length;
  }

  // A button that would reveal only a few more is not worth a click.
  const spare = (count) => (count - wanted <= FIRST_CARDS / 2 ? FIRST_CARDS / 2 : 0);
  const show = (count) => {
    wanted = count;
    draw();
  };
  search.addEventListener("input", () => show(FIRST_CARDS));
  measure.addEventListener("change", () => show(FIRST_CARDS));
  history.addEventListener("change", draw);
  button.addEventListener("click", () => show(wanted + MORE_CARDS));
  return draw;
}

const painters = [];
for (const packed of document.querySelectorAll("article > script")) {
  const [article, data] = [packed.parentElement, JSON.parse(packed.textContent)];
  painters.push(() => drawWideCharts(article, data));
  for (const section of article.querySelectorAll(".gallery")) painters.push(gallery(section, data));
}

let paintedWidth;
function paint() {
  paintedWidth = innerWidth;
  for (const painter of painters) painter();
}

// A phone resizes its window whenever the address bar slides away, so only a new width counts.
addEventListener("resize", () => innerWidth === paintedWidth || paint());
for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    printing = event === "beforeprint";
    paint();
  });
}
paint();
