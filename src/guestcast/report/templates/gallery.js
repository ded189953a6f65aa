// "Series by series": a searchable grid of small charts.

const FIRST_CARDS = 12;
const MORE_CARDS = 48;
const PRINTED_CARDS = 60;
const HISTORIES = [[36, "Three years of history"], [120, "Ten years of history"]];

// Full-width letters, capitals and accents should not keep a name from being found.
const searchable = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const wordsOf = (text) => searchable(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);

// Those whose names hold every word typed. Whole words come first, then the starts of words, then the rest.
function search(list, typed) {
  const wanted = searchable(typed).split(/\s+/).filter(Boolean);
  if (!wanted.length) return list;
  const found = list.filter((series) => wanted.every((word) => searchable(series.name).includes(word)));
  const distance = (words, word) => (words.includes(word) ? 0 : words.some((each) => each.startsWith(word)) ? 1 : 2);
  return d3.sort(found, (series) => d3.sum(wanted, (word) => distance(wordsOf(series.name), word)));
}

function gallerySection(section, source) {
  const [typed, measure, history] = section.querySelectorAll("input, select");
  const [more, status] = ["[name=more]", "[role=status]"].map((selector) => section.querySelector(selector));
  const byMeasure = [...d3.group(source.series, (series) => series.measure.key).values()];
  let wanted = FIRST_CARDS;

  function drawCard(card, series, chart, width) {
    drawChart(card, chart, { width, height: isPrinting ? 115 : 150, caption: [series.name, series.caption], hasLegend: false });
    if (!series.why || !source.explain) return;
    d3.select(card).select(".saving").insert("button", "button").attr("type", "button").text("Why this forecast")
      .on("click", () => source.explain(series));
    const told = explanation(series, Math.min(1, series.why.length - 1));
    d3.select(card).append("p").attr("class", "note printed").text(inASentence(series, told));
  }

  function draw() {
    const found = search(offer(measure, byMeasure, (own) => own[0].measure.label), typed.value);
    const [months] = offer(history, HISTORIES, ([, label]) => label);
    // A button that would reveal only a few more is not worth a click.
    const count = found.length <= wanted + FIRST_CARDS / 2 ? found.length : wanted;
    const shown = found.slice(0, isPrinting ? Math.max(count, PRINTED_CARDS) : count);
    const charts = shown.map((series) => fanChart(series, months));
    const cards = d3.select(section).select(".cards").html("").selectAll("figure").data(shown).join("figure").nodes();
    const width = cards.length && widthOf(cards[0], "card");
    cards.forEach((card, place) => drawCard(card, shown[place], charts[place], width));
    addLegend(d3.select(section).select(".key").html(""), charts.flatMap(shownMarks));
    status.textContent = found.length
      ? `${measure.value}: ${figure(shown.length, ROOMS)} of ${figure(found.length, ROOMS)} series.`
      : "No series of that name.";
    more.hidden = shown.length === found.length;
  }

  for (const control of [typed, measure]) control.addEventListener("input", () => (wanted = FIRST_CARDS));
  more.addEventListener("click", () => {
    wanted += MORE_CARDS;
    draw();
  });
  return draw;
}
