// The players' pages: choosing a role, and then the seat.

function nameInput({ max_name: maxlength }, events = {}) {
  const input = html("input", { type: "text", maxlength, autocomplete: "nickname", ...events });
  return [input, html("label", { class: "player" }, "Your name", input)];
}

function joinPage(description, send) {
  const [input, label] = nameInput(description);
  const [buttons, list, note] = [new Map(), html("div", { class: "buttons" }), html("p", { class: "note" })];

  function update({ free, is_open: isOpen }) {
    for (const [role, count] of Object.entries(free)) {
      if (!buttons.has(role)) {
        const click = () => send({ type: "join", role, name: input.value });
        buttons.set(role, list.appendChild(html("button", { class: "primary", click })));
      }
      setText(buttons.get(role), `Play as ${role} (${count} free)`);
      buttons.get(role).disabled = !count || !isOpen;
    }
    setText(note, isOpen ? "" : "The host has closed the game to new players.");
  }
  const element = html("div", { class: "door" }, card("join", "Take a seat", label, list, note), rulesCard(description));
  return { element, update };
}

/** What the player should do now. */
function prompt(state, describe, seconds) {
  const { status, agent, decides, choice, rate } = state;
  const chosen = choice ? ` You chose ${describe(choice)}.` : "";
  if (status === "ended") return "The game has ended.";
  if (!agent) return "Your place is empty. You will play the next agent who arrives in it.";
  if (status === "ready") return `Waiting for the host to start.${chosen}`;
  if (status === "paused") return `The host has paused the game.${chosen}`;
  if (state.is_away) return "You missed a turn, so the policy stands in. Touch the page to come back.";
  if (rate) return decides ? `Real time: act when you like.${chosen}` : `Nothing to decide now.${chosen || " You may choose ahead."}`;
  if (!decides) return "Nothing to decide on this step.";
  return state.is_awaited ? `Your turn: ${Math.max(0, Math.ceil(seconds))} s left.` : `Waiting for the others.${chosen}`;
}

function seatPage(description, send) {
  const [controls, fields, results] = [controlsCard(description, send), fieldCards(description), resultsCard()];
  const view = description.role.channels.length > 0 ? viewCard(description) : null;
  const [input, label] = nameInput(description, { change: () => send({ type: "rename", name: input.value }) });
  const [score, line] = [html("b", { id: "score" }), html("p", { id: "prompt" })];
  const rules = rulesCard(description, html("p", {}, controls.help), view?.legend);
  let state, due;

  const showPrompt = () => state && setText(line, prompt(state, controls.describe, (due - performance.now()) / 1000));
  const ticking = setInterval(showPrompt, 250);
  for (const type of ["pointerdown", "keydown"]) controls.listen(type, () => state?.is_away && send({ type: "here" }));

  function update(latest) {
    // Once play begins the rules fold away, which brings the observations up to the controls.
    if (latest.status === "running" && (state?.status ?? "ready") === "ready") rules.open = false;
    [state, due] = [latest, performance.now() + 1000 * latest.seconds_left];
    const who = [state.name, state.agent ?? description.role.name];
    setText(document.querySelector("#who"), who.filter(Boolean).join(", "));
    if (document.activeElement !== input) input.value = state.name;
    setText(score, fixed(state.score ?? NaN, 2));
    line.className = state.status === "running" && state.is_awaited ? "due" : "";
    showPrompt();
    results.update(state.results, state.agent);
    for (const part of [controls, fields, view]) part?.update(state);
  }

  const element = html(
    "div",
    { class: "seat" },
    results.element,
    html(
      "div",
      { class: "desk" },
      line,
      html("div", { class: "tiles" }, tile("Score", score), fields.holdings),
      view?.element,
      controls.element,
      fields.tax,
    ),
    html("div", { class: "facts" }, rules, fields.cards, html("div", { class: "card" }, label)),
  );
  return { element, update, stop: () => (clearInterval(ticking), controls.stop()) };
}
