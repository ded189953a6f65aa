// One kind of chart serves the whole page: lines and bands over time, with a readout under the pointer.
// A line is {label, style, points: [[time, value]]}; a band is {label, style, points: [[time, low, high]]}.

const isKnown = (point) => point.every((value) => !Number.isNaN(value));

function formatOf(measure) {
  if (measure === "occupancy") return d3.format(".1%");
  if (measure === "adr" || measure === "revpar") return d3.format(",.2f");
  return (value) => d3.format(Math.abs(value) >= 100 ? ",.0f" : Math.abs(value) >= 1 ? ".1~f" : ".3~f")(value);
}

function tickFormatOf(measure) {
  if (measure === "occupancy") return d3.format(".0~%");
  return (value) => (Math.abs(value) >= 1000 ? d3.format(".3~s")(value).replace("G", "B") : d3.format("~g")(value));
}

function timeAxis(x, width, daily) {
  const axis = d3.axisBottom(x).tickSizeOuter(0).tickSizeInner(4).tickPadding(5);
  const room = Math.max(2, Math.floor(width / 62));
  const [first, last] = x.domain();
  const fitting = (interval, steps) =>
    interval.every(steps.find((step) => interval.count(first, last) / step <= room) || steps.pop());
  if (daily) {
    const mondays = d3.utcMonday.range(first, last, Math.ceil(d3.utcMonday.count(first, last) / room));
    return axis.tickValues(mondays).tickFormat(d3.utcFormat("%-d %b"));
  }
  if (d3.utcMonth.count(first, last) > 38) {
    const years = d3.utcYear.count(first, last);
    return axis.ticks(d3.utcYear.every(Math.ceil(years / (width / 42)))).tickFormat(d3.utcFormat("%Y"));
  }
  return axis.ticks(fitting(d3.utcMonth, [1, 2, 3, 6, 12])).tickFormat(d3.utcFormat("%b %Y"));
}

function drawChart(element, chart, width, height) {
  const { lines, bands = [], measure, daily, forecastFrom } = chart;
  const points = d3.merge([...lines, ...bands].map((mark) => mark.points)).filter(isKnown);
  const root = d3.select(element).html("");
  const margin = { top: 8, right: 14, bottom: 22, left: 40 };
  if (!points.length || width <= margin.left + margin.right) return;
  const [low, high] = d3.extent(d3.merge(points.map((point) => point.slice(1))));
  const x = d3.scaleUtc().domain(d3.extent(points, (point) => point[0])).range([margin.left, width - margin.right]);
  const y = d3.scaleLinear().domain([Math.min(low, 0), high > 0 ? high : 1]).range([height - margin.bottom, margin.top]);
  const rows = height > 200 ? 5 : 3;
  y.nice(2 * rows);

  const svg = root.append("svg").attr("viewBox", [0, 0, width, height]).attr("role", "img").attr("aria-label", chart.title);
  if (forecastFrom) {
    svg.append("rect").attr("class", "future")
      .attr("x", x(forecastFrom)).attr("width", x.range()[1] - x(forecastFrom))
      .attr("y", margin.top).attr("height", y.range()[0] - margin.top);
  }
  const yAxis = d3.axisLeft(y).ticks(rows).tickFormat(tickFormatOf(measure)).tickSize(margin.left + margin.right - width);
  svg.append("g").attr("class", "axis y").attr("transform", `translate(${margin.left},0)`).call(yAxis.tickPadding(6));
  svg.append("g").attr("class", "axis x").attr("transform", `translate(0,${y.range()[0]})`).call(timeAxis(x, width, daily));

  const area = d3.area().defined(isKnown).x((point) => x(point[0])).y0((point) => y(point[1])).y1((point) => y(point[2]));
  const line = d3.line().defined(isKnown).x((point) => x(point[0])).y((point) => y(point[1]));
  for (const band of bands) svg.append("path").attr("class", `band ${band.style}`).attr("d", area(joined(band)));
  for (const each of lines) svg.append("path").attr("class", `line ${each.style}`).attr("d", line(joined(each)));
  addReadout(root, svg, chart, x, y);
}

// A forecast is drawn on from the last actual, which is not one of its own points.
function joined(mark) {
  return mark.from ? [[mark.from[0], mark.from[1], mark.from[1]], ...mark.points] : mark.points;
}

// Names every mark that any of these charts shows.
function addLegend(element, charts) {
  const legend = d3.select(element).append("ul").attr("class", "legend");
  const marksOf = { line: (chart) => chart.lines, band: (chart) => [...(chart.bands || [])].reverse() };
  for (const shape of ["line", "band"]) {
    const drawn = d3.merge(charts.map(marksOf[shape])).filter((mark) => mark.points.some(isKnown));
    for (const mark of new Map(drawn.map((each) => [each.style + each.label, each])).values()) {
      const item = legend.append("li");
      item.append("svg").attr("viewBox", "0 0 22 10").attr("aria-hidden", true).append("path")
        .attr("class", `${shape} ${mark.style}`).attr("d", shape === "line" ? "M1,5H21" : "M0,0H22V10H0Z");
      item.append("span").text(mark.label);
    }
  }
}

function addReadout(root, svg, { lines, bands = [], measure, daily }, x, y) {
  const marks = [...lines, ...[...bands].reverse()];
  const format = formatOf(measure);
  const rule = svg.append("line").attr("class", "rule").attr("y1", y.range()[0]).attr("y2", y.range()[1]);
  const readout = root.append("div").attr("class", "readout");
  root.classed("reading", false);
  svg.on("pointerleave", () => root.classed("reading", d3.event.pointerType === "touch"));
  svg.on("pointermove pointerdown", () => {
    const [left, right] = x.range();
    const place = Math.max(left, Math.min(right, d3.mouse(svg.node())[0]));
    const time = (daily ? d3.utcDay : d3.utcMonth).round(x.invert(place));
    readout.html("").append("strong").text(d3.utcFormat(daily ? "%a %-d %b %Y" : "%B %Y")(time));
    for (const mark of marks) {
      const point = mark.points.find((each) => each[0] === +time && isKnown(each));
      if (point) readout.append("div").text(`${mark.label}: ${point.slice(1).map(format).join(" – ")}`);
    }
    rule.attr("x1", x(time)).attr("x2", x(time));
    readout.classed("on-left", place > (left + right) / 2);
    d3.selectAll(".reading").classed("reading", false);
    root.classed("reading", true);
  });
}
