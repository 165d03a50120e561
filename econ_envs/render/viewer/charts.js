// Axes, and charts over time.

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [280, 160, 38, 262, 12, 140];
const [MOST_POINTS, MOST_DOTS] = [500, 2000];
const SWIPE = 12; // pixels that a finger moves sideways before that counts as a drag

const linear =
  ([low, high], from, to) =>
  (value) =>
    from + ((value - low) / (high - low || 1)) * (to - from);
const label = (x, y, text, anchor = "middle") => svg("text", { x, y, "text-anchor": anchor }, text);
const segment = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });

/** A line's colour, made light enough for the dark theme. */
const legible = (color) => `light-dark(${color}, oklch(from ${color} max(l, 0.68) c h))`;

function roundTicks([low, high], whole = false) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(+whole, power * [1, 2, 5, 10].find((multiple) => power * multiple >= rough * 0.99));
  const first = Math.ceil(low / gap - 1e-6);
  return range(Math.floor(high / gap + 1e-6) - first + 1).map((k) => (first + k) * gap);
}

function chart(title, ...children) {
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title }, ...children);
}

function gridLines(y, ticks, format = brief) {
  return ticks.map((tick) => [
    segment(LEFT, y(tick), RIGHT, y(tick), tick ? "rule" : "axis"),
    label(LEFT - 5, y(tick) + 4, format(tick), "end"),
  ]);
}

function bar(x, width, y1, y2, fill, hint) {
  return svg(
    "rect",
    { x, width, y: Math.min(y1, y2), height: Math.abs(y2 - y1), fill },
    svg("title", {}, hint),
  );
}

/** A line with gaps where the values are not finite. `x` takes a value's index. */
function pathOf(values, x, y) {
  const stride = Math.ceil(values.length / MOST_POINTS);
  let [d, pen] = ["", "M"];
  values.forEach((value, k) => {
    if (!Number.isFinite(value)) pen = "M";
    else if (pen === "M" || k % stride === 0 || !Number.isFinite(values[k + 1])) {
      d += `${pen}${x(k).toFixed(1)} ${y(value).toFixed(1)}`;
      pen = "L";
    }
  });
  return d;
}

/** Listeners for a press or a drag. A finger may be scrolling the page, so it has to go sideways first. */
function dragging(action) {
  let [start, isDrag] = [null, false];
  return {
    pointerdown(event) {
      [start, isDrag] = [event, event.pointerType === "mouse"];
      event.currentTarget.setPointerCapture(event.pointerId);
      if (isDrag && event.buttons === 1) action(event);
    },
    pointermove(event) {
      if (!start || event.buttons !== 1) return;
      const [across, down] = ["clientX", "clientY"].map((axis) => Math.abs(event[axis] - start[axis]));
      isDrag ||= across > Math.max(SWIPE, 2 * down);
      if (isDrag) action(event);
    },
    lostpointercapture: () => (start = null),
  };
}

/** A chart of all steps, which fades the future and moves the player when dragged. */
class Timeline {
  constructor(player, title) {
    this.span = [player.first, player.last];
    this.x = linear(this.span, LEFT, RIGHT);
    [this.axes, this.marks, this.front] = range(3).map(() => svg("g"));
    this.future = svg("rect", { class: "future", y: 0, height: BOTTOM + 3 });
    this.cursor = segment(0, TOP - 6, 0, BOTTOM, "axis");
    this.element = chart(title, this.marks, this.future, this.axes, this.cursor, this.front);
    const seek = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(
        this.element.getScreenCTM().inverse(),
      );
      player.seek(Math.round(linear([LEFT, RIGHT], ...this.span)(point.x)));
    };
    filled(this.element, { class: "timeline", ...dragging(seek) }, []);
  }

  setRange(values) {
    this.y = linear(values, BOTTOM, TOP);
    const steps = roundTicks(this.span, true).map((step) => label(this.x(step), HEIGHT - 5, brief(step)));
    this.axes.replaceChildren(...gridLines(this.y, roundTicks(values)).flat(), ...steps);
  }

  /** `values` begins at the step `first`. */
  line(first, values, stroke, emphasis = {}) {
    const d = pathOf(values, (k) => this.x(first + k), this.y);
    return svg("path", { class: "line", d, stroke, ...emphasis });
  }

  show(step) {
    const x = this.x(step);
    filled(this.future, { x, width: WIDTH - x }, []);
    this.cursor.setAttribute("transform", `translate(${x})`);
  }
}

/** A menu whose choice all episodes share, as `player.state[key]`. */
function menu(player, key, title, names) {
  const options = names.map((name) => html("option", { value: name }, displayName(name)));
  return html(
    "select",
    { "aria-label": title, change: (event) => player.set({ [key]: event.target.value }) },
    options,
  );
}

const displayName = (name) =>
  name === "wealth" ? "coin" : name === "labor" ? "labour" : name.replaceAll("_", " ");
