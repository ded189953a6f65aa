// A hotel's coming nights, as a calendar shaded by occupancy and as a chart.

const MONTHS_OPEN = 3;
const NIGHTS_CHARTED = 90;
const DARK_FROM = 0.8; // the occupancy from which a night's shade needs the opposite text colour

function nightsOf({ name, first, ...packed }) {
  const columns = Object.entries(packed).map(([column, text]) => [column, unpack(text)]);
  return columns[0][1].map((_, step) => ({
    time: +d3.utcDay.offset(Date.parse(first), step),
    ...Object.fromEntries(columns.map(([column, values]) => [column, values[step]])),
  }));
}

function fillNight(cell, night) {
  const occupancy = night.available_rooms > 0 ? night.forecast / night.available_rooms : NaN;
  const mark = night.sells_out ? "●" : night.is_behind ? "▼" : "";
  const rooms = (column) => (Number.isNaN(night[column]) ? "unknown" : figure(night[column], ROOMS));
  cell.classed("dark", occupancy >= DARK_FROM).style("--full", Math.min(occupancy, 1) ** 2 || 0)
    .attr("title", `${DATES.night(night.time)}: forecast ${rooms("forecast")} of ${rooms("available_rooms")} rooms, on the books ${rooms("on_the_books")}`);
  cell.append("small").text(`${new Date(night.time).getUTCDate()} ${mark}`.trim());
  cell.append("span").text(Number.isNaN(occupancy) ? "–" : Math.round(100 * occupancy));
}

function drawCalendars(element, months) {
  const tables = d3.select(element).html("").selectAll("table").data(months).join("table").attr("class", "calendar");
  tables.append("caption").text(([month]) => DATES.longMonth(month));
  const week = (monday) => d3.utcDay.range(monday, d3.utcDay.offset(monday, 7));
  tables.append("thead").append("tr").selectAll("th").data(week(d3.utcMonday(0))).join("th").attr("scope", "col").text(DATES.weekday);
  tables.append("tbody").selectAll("tr")
    .data(([, nights]) => d3.groups(nights, (night) => +d3.utcMonday(night.time))).join("tr")
    .selectAll("td").data(([monday, nights]) => week(monday).map((day) => nights.find((night) => night.time === +day))).join("td")
    .each((night, place, cells) => night && fillNight(d3.select(cells[place]), night));
}

function nightlyChart(name, nights) {
  const points = (...columns) => nights.map((night) => [night.time, ...columns.map((column) => night[column])]);
  return {
    title: `${name}: rooms on the next ${nights.length} nights`,
    measure: ROOMS,
    isDaily: true,
    bands: [{ label: "80% range", style: BAND_STYLES.outer, points: points("p10", "p90") }],
    lines: [
      { label: "Rooms for sale", style: LINE_STYLES.capacity, points: points("available_rooms") },
      { label: "Same time last year", style: LINE_STYLES.earlier, points: points("same_time_last_year") },
      { label: "On the books", style: LINE_STYLES.actual, points: points("on_the_books") },
      { label: "Forecast", style: LINE_STYLES.forecast, points: points("forecast") },
    ],
  };
}

function nightsSection(section, source) {
  const [first, later] = section.querySelectorAll(".calendars");
  return () => {
    const hotel = offer(section.querySelector("select"), source.hotels, (each) => each.name);
    const nights = nightsOf(hotel);
    const months = d3.groups(nights, (night) => +d3.utcMonth(night.time));
    section.querySelector("h3").textContent = `The coming nights: ${hotel.name}`;
    drawCalendars(first, months.slice(0, MONTHS_OPEN));
    drawCalendars(later, months.slice(MONTHS_OPEN));
    later.parentElement.hidden = months.length <= MONTHS_OPEN;
    drawWide(section, nightlyChart(hotel.name, nights.slice(0, NIGHTS_CHARTED)));
  };
}
