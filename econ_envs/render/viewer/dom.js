// Elements and numbers. Text only ever enters the page as text nodes, so no name is read as markup.

const range = (count) => Array.from({ length: count }, (_, index) => index);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const formats = [0, 1, 2].map(
  (digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
const briefFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function fixed(value, digits = 1) {
  if (Number.isNaN(value)) return "n/a";
  return formats[digits].format(Math.abs(value) < 0.5 / 10 ** digits ? 0 : value);
}

const brief = (value) => (Number.isNaN(value) ? "n/a" : briefFormat.format(value + 0));
const percent = (share) => `${+(100 * share).toFixed(2)}%`;

/** The lowest and highest of the finite values and of 0. */
function extent(lists) {
  let [low, high] = [0, 0];
  for (const list of lists) {
    for (const value of list)
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

function card(kind, heading, ...children) {
  const [title, ...tools] = [heading].flat();
  const top = html("div", { class: "heading" }, title instanceof Node ? title : html("h2", {}, title), tools);
  return html("section", { class: `card ${kind}` }, top, ...children);
}

function table(columns, body) {
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      columns.map((name) => html("th", {}, name)),
    ),
  );
  return html("div", { class: "scroll" }, html("table", {}, columns.length > 0 && head, body));
}

function badge({ label, color, ink }) {
  return html(
    "span",
    { class: "badge", style: `background: ${color}; color: ${ink}`, "aria-hidden": true },
    label,
  );
}
