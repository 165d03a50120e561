// A seat's controls, made from the names of its heads and their choices.

const ARROWS = { up: "▲", left: "◀", down: "▼", right: "▶" };
const MOVE_KEYS = { ArrowUp: "up", ArrowLeft: "left", ArrowDown: "down", ArrowRight: "right" };
Object.assign(MOVE_KEYS, { w: "up", a: "left", s: "down", d: "right" });
const HOLD_MILLISECONDS = 300;

const bracketRange = (cutoffs, k) =>
  k + 1 < cutoffs.length ? `${plain(cutoffs[k])} to ${plain(cutoffs[k + 1])}` : `over ${plain(cutoffs[k])}`;

/** Each head with its `title`, a label for each choice from 0, and its place in the action and the mask. */
function describeHeads({ heads, role, is_multi_action: isMulti, cutoffs }) {
  let offset = 0;
  return heads.map(({ name, choices }, index) => {
    const head = { name, choices, part: isMulti ? index : 0, offset, title: name, labels: ["nothing", ...choices] };
    head.entry = role.heads[head.part] + offset;
    if (!isMulti) offset += choices.length;
    const [bracket, rates] = [name.match(/^bracket (\d+)$/)?.[1], choices.map((text) => +text.replace("at ", ""))];
    if (bracket < cutoffs.length && !rates.some(Number.isNaN)) {
      head.title = `income ${bracketRange(cutoffs, +bracket)}`;
      head.labels = ["no change", ...rates.map((rate) => `taxed ${percent(rate)}`)];
    }
    head.isPad = choices.length > 1 && choices.every((choice) => Object.hasOwn(ARROWS, choice));
    head.isSlider = !head.isPad && choices.length > (isMulti ? 2 : 4);
    head.label = (k) => `${head.title} ${head.labels[k]}`.trim();
    return head;
  });
}

/** With one choice a step, a button acts at once. With one for each head, they are set and then confirmed. */
function controlsCard(description, send) {
  const { role, is_multi_action: isMulti } = description;
  const heads = describeHeads(description);
  const picks = role.heads.map(() => 0); // what Confirm sends
  const refreshers = [];
  const repeat = html("input", { type: "checkbox", change: () => repeat.checked || send({ type: "cancel" }) });
  let state, holdTimer, isHolding;

  const canAct = () => state && state.status !== "ended" && state.agent && (state.decides || state.rate);
  const isMasked = (head, k) => k > 0 && state?.decides && !state.observation.action_mask[head.entry + k];
  const canWait = (head) => state?.rate && !isMulti && !head.isPad; // in real time, until it is allowed
  const refresh = () => refreshers.forEach((refresher) => refresher());
  const act = (action, repeats = repeat.checked) =>
    canAct() && send({ type: "act", action, step: state.step, repeat: repeats });

  function choose(head, k) {
    if (!isMulti) return (isMasked(head, k) && !canWait(head)) || act([head.offset + k]);
    picks[head.part] = picks[head.part] === k ? 0 : k;
    refresh();
  }

  function press(head, k) {
    release();
    choose(head, k);
    if (isMulti) return;
    holdTimer = setTimeout(() => {
      isHolding = true;
      if (!isMasked(head, k)) act([head.offset + k], true);
    }, HOLD_MILLISECONDS);
  }

  function release() {
    clearTimeout(holdTimer);
    if (isHolding) send({ type: "cancel" });
    isHolding = false;
  }

  function mark(button, head, k) {
    button.disabled = (isMasked(head, k) && !canWait(head)) || !(isMulti || canAct());
    button.classList.toggle("not-yet", Boolean(isMasked(head, k)));
    button.ariaPressed = isMulti ? picks[head.part] === k : state?.choice?.[0] === head.offset + k;
  }

  function choiceButton(head, k, text = head.label(k), events = { click: () => choose(head, k) }) {
    const button = html("button", { "aria-label": head.label(k), ...events }, text);
    refreshers.push(() => mark(button, head, k));
    return button;
  }

  function pad(head) {
    const buttons = head.choices.map((direction, index) => {
      const button = choiceButton(head, index + 1, `${ARROWS[direction]}\ufe0e`, {
        pointerdown: () => press(head, index + 1),
        click: ({ detail }) => detail === 0 && choose(head, index + 1), // from the keyboard
        contextmenu: (event) => event.preventDefault(),
      });
      button.style.gridArea = direction;
      return button;
    });
    return html("div", { class: "pad" }, buttons);
  }

  function slider(head) {
    const limits = { min: isMulti ? 0 : 1, max: head.choices.length, value: 0 };
    const input = html("input", { type: "range", "aria-label": head.title, ...limits, input: () => refresh() });
    const nudge = (by, text, word) => {
      const click = () => (input.stepUp(by), refresh());
      return html("button", { "aria-label": `${head.title}: ${word}`, click }, text);
    };
    const shown = isMulti ? html("output") : html("button", { click: () => choose(head, +input.value) });
    refreshers.push(() => {
      const k = +input.value;
      input.ariaValueText = head.labels[k];
      setText(shown, isMulti ? head.labels[k] + (isMasked(head, k) ? " (not allowed)" : "") : head.label(k));
      if (isMulti) picks[head.part] = k;
      else mark(shown, head, k);
    });
    const name = html("div", { class: "name" }, isMulti && html("span", {}, head.title), shown);
    return html("div", { class: "slider" }, name, nudge(-1, "−", "less"), input, nudge(1, "+", "more"));
  }

  const buttonHeads = heads.filter((head) => !head.isPad && !head.isSlider);
  const buttons = buttonHeads.flatMap((head) => head.choices.map((_, k) => choiceButton(head, k + 1)));
  const submit = () => act(isMulti ? picks : [0]);
  const submitButton = html("button", { class: isMulti ? "primary" : "", click: submit }, isMulti ? "Confirm" : "do nothing");
  refreshers.push(() => {
    submitButton.disabled = !canAct() || (isMulti && heads.some((head) => isMasked(head, picks[head.part])));
  });

  const padHead = heads.find((head) => head.isPad);
  const listening = new AbortController();
  const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
  for (const type of ["keyup", "pointerup", "pointercancel", "blur"]) listen(type, release);
  listen("keydown", (event) => {
    const isSliding = event.target.matches("[type=range]") && event.key.startsWith("Arrow");
    if (event.ctrlKey || event.metaKey || event.altKey || isSliding || event.target.matches("[type=text]")) return;
    const [direction, numbered] = [padHead?.choices.indexOf(MOVE_KEYS[event.key]) + 1, buttons[event.key - 1]];
    const isSubmit = event.key === " " && !event.target.matches("button, summary, [type=checkbox]");
    if (!direction && !numbered && !isSubmit) return;
    event.preventDefault();
    if (event.repeat) return;
    if (direction) press(padHead, direction);
    else (numbered ?? submitButton).click();
  });

  const endsWithSubmit = isMulti || heads.every((head) => head.isSlider);
  const pads = heads.filter((head) => head.isPad).map(pad);
  const quick = [pads, html("div", { class: "buttons" }, buttons, !endsWithSubmit && submitButton)];
  const last = [endsWithSubmit && submitButton, html("label", {}, repeat, "Repeat my choice on later steps")];
  const element = html(
    "section",
    { class: "card controls", "aria-label": "Controls" },
    html("div", { class: "quick" }, quick),
    heads.filter((head) => head.isSlider).map(slider),
    html("div", { class: "last" }, last),
  );
  const keys = [
    padHead && "the arrows or W, A, S and D move",
    buttons.length > 0 && "the digits press the buttons in order",
    `space ${isMulti ? "confirms" : "does nothing for a step"}`,
  ];
  const help = [
    "Your score is the sum of your rewards.",
    isMulti ? "Set each control, and then press Confirm." : "You do one thing in a step.",
    !isMulti && "A grey button is not allowed now. In real time you can press it to wait until it is.",
    !isMulti && heads.some((head) => head.isSlider) && "Set a slider, and then press the button beside it.",
    !isMulti && padHead && "Hold an arrow to keep moving.",
    `On a keyboard, ${keys.filter(Boolean).join("; ")}.`,
  ];

  /** An action in words. */
  function describe(action) {
    const chosen = heads.flatMap((head) => {
      const k = action[head.part] - head.offset;
      return k > 0 && k <= head.choices.length ? head.label(k) : [];
    });
    return chosen.length > 2 ? `${chosen.length} settings` : chosen.join(", ") || "nothing";
  }

  function update(latest) {
    state = latest;
    refresh();
  }
  return { element, update, describe, listen, help: help.filter(Boolean).join(" "), stop: () => listening.abort() };
}
