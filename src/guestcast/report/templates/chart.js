// Charts over time, drawn by Observable Plot, with a legend and a readout for the pointer and the keyboard.
//
// A chart is {title, measure, lines, bands, isDaily, forecastFrom}. A line is {label, style, points}, whose
// points are [time, value]; a band's are [time, low, high]. A mark's `from` is an actual that it is drawn on from.

const LINE_STYLES = {
  actual: { stroke: "var(--ink)", strokeWidth: 1.6 },
  forecast: { stroke: "var(--accent)", strokeWidth: 2.2 },
  model: { stroke: "var(--orange)", strokeWidth: 1.7, strokeDasharray: "1 4" },
  earlier: { stroke: "var(--orange)", strokeWidth: 1.1 },
  capacity: { stroke: "var(--quiet)", strokeWidth: 1, strokeDasharray: "5 4" },
};
const SCENARIO_STYLES = ["orange", "purple", "up", "pink", "quiet"].map((colour) => ({
  stroke: `var(--${colour})`,
  strokeWidth: 2,
  strokeDasharray: "6 4",
}));
const BAND_STYLES = { outer: { fill: "var(--accent)", fillOpacity: 0.15 }, inner: { fill: "var(--accent)", fillOpacity: 0.26 } };
const LETTER_WIDTH = 7;
const NARROWEST = 280;
// Paper is laid out after the last chance to draw, so its widths are stated rather than measured.
const PRINTED_WIDTH = { wide: 690, card: 222 };

let isPrinting = false;

const isKnown = (point) => point.every((value) => !Number.isNaN(value));
const shownMarks = ({ lines, bands = [] }) => [...lines, ...[...bands].reverse()].filter((mark) => mark.points.some(isKnown));
const drawnPoints = (mark) => (mark.from ? [[mark.from[0], mark.from[1], mark.from[1]], ...mark.points] : mark.points);
const widthOf = (element, kind = "wide") => (isPrinting ? PRINTED_WIDTH[kind] : Math.max(element.clientWidth, NARROWEST));

function timeTicks([first, last], width, isDaily) {
  const every = (interval, steps, room) =>
    interval.every(steps.find((step) => interval.count(first, last) / step <= width / room) || steps.pop());
  if (isDaily) return [d3.utcMonday.range(first, last, Math.ceil((d3.utcMonday.count(first, last) * 62) / width)), DATES.day];
  if (d3.utcMonth.count(first, last) > 38) return [every(d3.utcYear, [1, 2, 5], 48).range(first, last), DATES.year];
  return [every(d3.utcMonth, [1, 2, 3, 6, 12], 76).range(first, last + 1), DATES.month];
}

function plotOverTime(chart, width, height) {
  const { lines, bands = [], measure, forecastFrom } = chart;
  const points = shownMarks(chart).flatMap((mark) => mark.points.filter(isKnown));
  const [low, high] = d3.extent(points.flatMap((point) => point.slice(1)));
  const times = d3.extent(points, (point) => point[0]);
  const rows = height > 200 ? 5 : 3;
  const y = d3.scaleLinear([Math.min(low, 0), high >= SMALLEST_SHOWN ? high : 1], [0, 1]).nice(2 * rows);
  const label = (value) => tickLabel(value, measure);
  const marginLeft = 14 + LETTER_WIDTH * d3.max(y.ticks(rows), (value) => label(value).length);
  const [ticks, tickFormat] = timeTicks(times, width - marginLeft, chart.isDaily);
  return Plot.plot({
    ...{ width, height, marginLeft, marginTop: 8, marginRight: 24, marginBottom: 24, ariaLabel: chart.title },
    x: { type: "utc", domain: times, ticks, tickFormat, tickSize: 4, label: null },
    y: { domain: y.domain(), ticks: y.ticks(rows), tickFormat: label, tickSize: 0, label: null },
    marks: [
      forecastFrom ? Plot.rectX([0], { x1: forecastFrom, x2: times[1], fill: "var(--wash)" }) : null,
      Plot.ruleY(y.ticks(rows), { stroke: "var(--rule)" }),
      bands.map((band) => Plot.areaY(drawnPoints(band), { x: "0", y1: "1", y2: "2", ...band.style })),
      lines.map((line) => Plot.line(drawnPoints(line), { x: "0", y: "1", ariaDescription: line.label, ...line.style })),
    ],
  });
}

// Fills a <figure> with the chart's caption, its picture and the buttons that save it.
function drawChart(element, chart, { width, height, caption, hasLegend = true }) {
  const root = d3.select(element).html("");
  const heading = root.append("figcaption");
  heading.append("strong").text(caption?.[0] ?? chart.title);
  if (caption) heading.append("span").text(caption[1]);
  const marks = shownMarks(chart);
  if (!marks.length) return;
  const svg = plotOverTime(chart, width, height);
  addReadout(root.append("div").attr("class", "chart").call((holder) => holder.append(() => svg)), chart, svg);
  const foot = root.append("div").attr("class", "foot");
  if (hasLegend) addLegend(foot, marks);
  addSaving(foot, chart.title, {
    picture: () => [plotOverTime(chart, SAVED_WIDTH, SAVED_HEIGHT), marks],
    rows: () => rowsOverTime(chart),
  });
}

function addLegend(parent, marks) {
  const items = parent.append("ul").attr("class", "legend").selectAll("li")
    .data(d3.rollup(marks, (same) => same[0], (mark) => mark.label).values()).join("li");
  items.append((mark) => swatch(mark.style));
  items.append("span").text((mark) => mark.label);
}

function swatch({ stroke, strokeWidth, strokeDasharray, fill, fillOpacity }) {
  const svg = d3.create("svg").attr("viewBox", "0 0 22 10").attr("width", 22).attr("height", 10).attr("aria-hidden", true);
  svg.append("path").attr("d", fill ? "M0,0H22V10H0Z" : "M1,5H21").attr("fill", fill ?? "none").attr("fill-opacity", fillOpacity)
    .attr("stroke", stroke).attr("stroke-width", strokeWidth).attr("stroke-dasharray", strokeDasharray);
  return svg.node();
}

const timesOf = (chart) => d3.sort(new Set(shownMarks(chart).flatMap((mark) => mark.points.map((point) => point[0]))));
const valuesAt = (mark, time) => mark.points.find((point) => point[0] === time && isKnown(point))?.slice(1);

function rowsOverTime(chart) {
  const marks = shownMarks(chart);
  const headings = marks.flatMap(({ label, style }) => (style.fill ? [`${label}, low`, `${label}, high`] : [label]));
  const cells = (mark, time) =>
    valuesAt(mark, time)?.map((value) => wholeValue(value, chart.measure)) ?? (mark.style.fill ? ["", ""] : [""]);
  const when = d3.utcFormat(chart.isDaily ? "%Y-%m-%d" : "%Y-%m");
  return [
    [chart.isDaily ? "Night" : "Month", ...headings, "Measure"],
    ...timesOf(chart).map((time) => [when(time), ...marks.flatMap((mark) => cells(mark, time)), chart.measure.title]),
  ];
}

function addReadout(holder, chart, svg) {
  const [x, times] = [svg.scale("x"), timesOf(chart)];
  const [bottom, top] = svg.scale("y").range;
  const rule = d3.select(svg).append("line").attr("class", "rule").attr("y1", top).attr("y2", bottom);
  const readout = holder.append("div").attr("class", "readout").attr("aria-live", "polite");
  let place = Math.max(0, times.indexOf(chart.forecastFrom));

  function read(next) {
    place = Math.max(0, Math.min(times.length - 1, next));
    const time = times[place];
    readout.html("").append("strong").text((chart.isDaily ? DATES.night : DATES.longMonth)(time));
    for (const mark of shownMarks(chart)) {
      const values = valuesAt(mark, time);
      if (values) readout.append("div").text(`${mark.label}: ${values.map((value) => figure(value, chart.measure)).join(" – ")}`);
    }
    rule.attr("x1", x.apply(time)).attr("x2", x.apply(time));
    readout.classed("on-left", place > times.length / 2);
    d3.selectAll(".reading").classed("reading", false);
    holder.classed("reading", true);
  }

  const page = chart.isDaily ? 7 : 12;
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
  holder.attr("tabindex", 0).attr("role", "group").attr("aria-label", `${chart.title}. The arrow keys read its figures.`)
    .on("pointermove pointerdown", (event) => read(d3.bisectCenter(times, +x.invert(d3.pointer(event, svg)[0]))))
    .on("pointerleave", (event) => holder.classed("reading", event.pointerType === "touch"))
    .on("focus", () => read(place))
    .on("blur", () => holder.classed("reading", false))
    .on("keydown", (event) => {
      if (!(event.key in steps) || event.altKey || event.metaKey) return;
      event.preventDefault();
      read(place + steps[event.key]);
    });
}
