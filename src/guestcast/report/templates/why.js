// "Why this forecast": one period of a series, split into its components, as a sentence and a waterfall.

// In the sentence, an effect under this share of the forecast is not named.
const SMALLEST_TOLD = 0.001;
// The chart spans at least this share of the forecast, so that a small effect looks small.
const NARROWEST_SPAN = 0.1;

const periodName = (period) => (/^\d{4}-\d\d$/.test(period) ? DATES.longMonth(Date.parse(period)) : period);

// A flow's steps add up to the whole period. A stock's or a ratio's add up to its average forecast month.
function explanation(series, place) {
  const [period, packed] = series.why[place];
  const [months, actuals, ...effects] = unpack(packed);
  const steps = series.components
    .map(([, label, words], index) => ({ label, words, effect: effects[index] / (series.isFlow ? 1 : months) }))
    .filter((step) => step.effect);
  const known = series.isFlow ? actuals : 0;
  return { period: periodName(period), months, known, steps, total: known + d3.sum(steps, (step) => step.effect) };
}

function inASentence(series, { period, months, known, steps, total }) {
  const amount = (value) => rounded(Math.abs(value), series.measure);
  const change = (value) => (series.measure.isPercent ? amount(value).replace(/\s?%/, " points") : amount(value));
  const isAverage = !series.isFlow && months > 1;
  const subject = `${series.measure.name} in ${isAverage ? "an average forecast month of " : ""}${period}`;
  const sentences = [`For ${series.name}, the forecast of ${subject} is ${amount(total)}.`];
  const [base, ...others] = steps;
  if (!base) return sentences[0];
  const told = d3.sort(others.filter((step) => Math.abs(step.effect) > SMALLEST_TOLD * total), (step) => -Math.abs(step.effect));
  const moves = told.map((step) => `${step.effect > 0 ? "plus" : "less"} ${change(step.effect)} for ${step.words}`);
  const start = [known ? `${amount(known)} so far` : "", `${amount(base.effect)} ${known ? "more " : ""}from ${base.words}`];
  sentences.push(`That is ${[start.filter(Boolean).join(" and "), ...moves].join(", ")}.`);
  if (series.shock) sentences.push(`It is still in a shock that began in ${series.shock}.`);
  return sentences.join(" ");
}

// The first component, with any actuals, sets the starting point. Each other is a bar from there.
function waterfallBars({ known, steps: [base, ...others], total }) {
  let level = known + (base?.effect ?? 0);
  const mark = (label, effect, at) => ({ label, effect, from: at, to: at });
  return [
    ...(known ? [mark("Actuals so far", known, level)] : []),
    ...(base ? [mark(base.label, base.effect, level)] : []),
    ...others.map(({ label, effect }) => ({ label, effect, from: level, to: (level += effect), isChange: true })),
    mark("Forecast", total, total),
  ];
}

function plotWaterfall(bars, measure, title, width) {
  const text = (bar) => (bar.isChange && bar.effect > 0 ? "+" : "") + rounded(bar.effect, measure);
  const colour = (bar) => `var(--${!bar.isChange ? "ink" : bar.effect > 0 ? "up" : "down"})`;
  const room = (texts) => 12 + LETTER_WIDTH * d3.max(texts, (each) => each.length);
  const [low, high] = d3.extent(bars.flatMap((bar) => [bar.from, bar.to]));
  const marginLeft = Math.min(room(bars.map((bar) => bar.label)), 0.4 * width);
  return Plot.plot({
    ...{ width, height: 28 * bars.length + 8, marginTop: 4, marginBottom: 4, marginLeft, marginRight: room(bars.map(text)), ariaLabel: title },
    x: { axis: null, inset: 4, domain: [Math.min(low, (1 - NARROWEST_SPAN) * high), high || 1] },
    y: { domain: bars.map((bar) => bar.label), padding: 0.25 },
    color: { type: "identity" },
    marks: [
      Plot.axisY({ label: null, tickSize: 0, lineWidth: marginLeft / 13, fill: "var(--ink)" }),
      Plot.barX(bars, { y: "label", x1: "from", x2: "to", fill: colour, insetLeft: -1, insetRight: -1 }),
      Plot.text(bars, { y: "label", x: (bar) => Math.max(bar.from, bar.to), text, dx: 6, textAnchor: "start", fill: "var(--ink)" }),
    ],
  });
}

function whySection(section, source) {
  const [name, measure, period] = section.querySelectorAll("select");
  const element = section.querySelector("figure");
  const byName = d3.group(source.series.filter((series) => series.why), (series) => series.name);

  function draw() {
    const series = offer(measure, offer(name, [...byName.values()], (own) => own[0].name), (each) => each.measure.title);
    const places = d3.range(series.why.length);
    // The first year, where there is one, comes before the first month.
    const place = offer(period, [...places.slice(1), 0], (each) => periodName(series.why[each][0]));
    const told = explanation(series, place);
    const [bars, title] = [waterfallBars(told), `${series.name}: ${series.measure.name}, ${told.period}`];
    section.querySelector(".sentence").textContent = inASentence(series, told);
    const root = d3.select(element).html("");
    root.append("figcaption").append("strong").text(title);
    root.append("div").attr("class", "chart").append(() => plotWaterfall(bars, series.measure, title, widthOf(element)));
    addSaving(root.append("div").attr("class", "foot"), title, {
      picture: () => [plotWaterfall(bars, series.measure, title, SAVED_WIDTH), []],
      rows: () => [
        ["Component", "Effect", "Measure"],
        ...bars.map((bar) => [bar.label, wholeValue(bar.effect, series.measure), series.measure.title]),
      ],
    });
  }

  source.explain = (series) => {
    name.value = series.name;
    draw();
    measure.value = series.measure.title;
    draw();
    section.scrollIntoView();
    name.focus({ preventScroll: true });
  };
  return draw;
}
