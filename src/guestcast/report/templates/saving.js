// Saving a chart as a PNG image, and its figures as CSV.

const [SAVED_WIDTH, SAVED_HEIGHT] = [960, 380];
const SAVED_MARGIN = 20;
const SAVED_FONT = "14px sans-serif";
const PIXELS_PER_POINT = 2;

// In the unit that the measure's title names, so that 440 "million USD" is saved as 440000000.
const wholeValue = (value, measure) => +(value * measure.multiplier).toPrecision(12);

// `picture` gives a fresh SVG and the marks of its legend. `rows` gives the CSV's rows, headings first.
function addSaving(parent, title, { picture, rows }) {
  const buttons = parent.append("span").attr("class", "saving");
  const add = (text, save) =>
    buttons.append("button").attr("type", "button").attr("aria-label", `${text}: ${title}`).text(text).on("click", save);
  add("Save image", async () => download(await asPng(title, ...picture()), `${title}.png`));
  add("Save CSV", () => download(asCsv(rows()), `${title}.csv`));
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name.replace(/\s*[:/]\s*/g, " - ") });
  link.click();
}

function asCsv(rows) {
  // A spreadsheet would run a name that starts like a formula. The first character tells Excel the encoding.
  const asText = (cell) => (typeof cell === "string" && /^\s*[=+\-@]/.test(cell) ? `'${cell}` : cell);
  return new Blob(["\ufeff", d3.csvFormatRows(rows.map((row) => row.map(asText)))], { type: "text/csv" });
}

// An image cannot see the page's style sheet, so it is given the colours of the theme in use.
async function asImage(svg) {
  const theme = getComputedStyle(document.documentElement);
  Object.assign(svg.style, { font: SAVED_FONT, color: "var(--quiet)" });
  const text = new XMLSerializer().serializeToString(svg).replace(/="var\((--\w+)\)"|: var\((--\w+)\);/g,
    (_, attribute, property) => (attribute ? `="${theme.getPropertyValue(attribute)}"` : `: ${theme.getPropertyValue(property)};`));
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  return image;
}

async function asPng(title, svg, marks) {
  const [chart, ...swatches] = await Promise.all([svg, ...marks.map((mark) => swatch(mark.style))].map(asImage));
  const perRow = 5;
  const [chartTop, rowHeight] = [2.5 * SAVED_MARGIN, 22];
  const size = [chart.width + 2 * SAVED_MARGIN, chartTop + chart.height + Math.ceil(marks.length / perRow) * rowHeight + SAVED_MARGIN];
  const canvas = new OffscreenCanvas(...size.map((length) => length * PIXELS_PER_POINT));
  const pen = canvas.getContext("2d");
  const { color, backgroundColor } = getComputedStyle(document.body);
  pen.scale(PIXELS_PER_POINT, PIXELS_PER_POINT);
  Object.assign(pen, { fillStyle: backgroundColor }).fillRect(0, 0, ...size);
  Object.assign(pen, { fillStyle: color, font: "bold 18px sans-serif" }).fillText(title, SAVED_MARGIN, 1.7 * SAVED_MARGIN, chart.width);
  pen.drawImage(chart, SAVED_MARGIN, chartTop);
  pen.font = SAVED_FONT;
  marks.forEach((mark, place) => {
    const left = SAVED_MARGIN + ((place % perRow) * chart.width) / perRow;
    const top = chartTop + chart.height + Math.floor(place / perRow) * rowHeight + 10;
    pen.drawImage(swatches[place], left, top);
    pen.fillText(mark.label, left + 28, top + 10, chart.width / perRow - 34);
  });
  return canvas.convertToBlob();
}
