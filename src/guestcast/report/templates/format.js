// Figures and dates as `notation.py` writes them. A measure is {before, after, multiplier, isPercent, isRatio}.

const LOCALE = document.documentElement.dataset.locale;
const ROOMS = { before: "", after: "", multiplier: 1, title: "Rooms" };
// Some locales default to another calendar, or to other digits.
const AS_IN_TABLES = { calendar: "gregory", numberingSystem: "latn", timeZone: "UTC" };
const SMALLEST_SHOWN = 0.0005;

const numberFormats = new Map();
function digits(value, options) {
  const key = JSON.stringify(options);
  if (!numberFormats.has(key)) numberFormats.set(key, new Intl.NumberFormat(LOCALE || "en", { ...AS_IN_TABLES, ...options }));
  return numberFormats.get(key).format(value);
}

// `optionsFor` gives Intl's options for a figure of that size.
function inUnit(value, measure, optionsFor) {
  const size = Math.abs(value * measure.multiplier);
  const text = digits(size, measure.isPercent ? { style: "percent", maximumFractionDigits: 1 } : optionsFor(size));
  return `${value < 0 && size >= SMALLEST_SHOWN ? "−" : ""}${measure.before}${text}${measure.after}`;
}

const WITH_A_WORD = { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 3 };

function inFull(size, measure) {
  if (measure.isRatio && size < 1000) return { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return { maximumFractionDigits: size >= 100 ? 0 : size >= 1 ? 1 : 3 };
}

const figure = (value, measure) =>
  inUnit(value, measure, (size) => (size >= (measure.before || measure.after ? 1e6 : 1e9) ? WITH_A_WORD : inFull(size, measure)));

const rounded = (value, measure) =>
  inUnit(value, measure, (size) =>
    size >= 999_500 ? WITH_A_WORD : size >= 1000 ? { maximumSignificantDigits: 3 } : inFull(size, measure),
  );

const tickLabel = (value, measure) => inUnit(value, measure, () => ({ notation: "compact", maximumSignificantDigits: 3 }));

function dateFormat(options) {
  // By default the day comes before the month, and September is "Sep".
  const format = new Intl.DateTimeFormat(LOCALE || (options.day ? "en-GB" : "en"), { ...AS_IN_TABLES, ...options });
  return (time) => format.format(time);
}

const DATES = {
  year: dateFormat({ year: "numeric" }),
  month: dateFormat({ year: "numeric", month: "short" }),
  longMonth: dateFormat({ year: "numeric", month: "long" }),
  day: dateFormat({ month: "short", day: "numeric" }),
  night: dateFormat({ weekday: "short", year: "numeric", month: "short", day: "numeric" }),
  weekday: dateFormat({ weekday: "short" }),
};

const unpack = (text) => text.split(",").map((value) => (value === "" ? NaN : +value));
