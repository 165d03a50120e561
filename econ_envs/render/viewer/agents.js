// The agents: a table of all, the view of the chosen one, and their figures over time.

const [MOST_ROWS, MOST_LINES, MOST_LABELS] = [200, 40, 12];
const FIGURES = ["wealth", "labor", "utility"];

function agentsPanel(episode, player) {
  const { serial, goods, goods_escrow: escrow } = episode.arrays;
  const used = range(episode.slots).filter((slot) =>
    range(episode.moments).some((moment) => serial.at(moment, slot) >= 0),
  );
  const figures = ["skill", ...FIGURES, ...episode.agent_metrics.filter((name) => name === "houses")];
  const columns = ["agent", ...figures.map(displayName), ...episode.goods, "action"];

  // A row lasts as long as its slot, so that it can be clicked while the episode plays.
  const rows = [...used.slice(0, MOST_ROWS), ...episode.plannerSlots].map((slot) => {
    const row = { slot, name: null, button: html("button"), cells: columns.slice(1).map(() => html("td")) };
    row.element = html(
      "tr",
      { click: () => row.name && player.choose(row.name) },
      html("td", {}, row.button),
      row.cells,
    );
    return row;
  });

  function values(moment, { slot }) {
    const welfare = episode.regions ? `region_${slot - episode.slots}_welfare` : "welfare";
    if (slot >= episode.slots)
      return columns
        .slice(2)
        .map((name, k) => (figures[k] === "utility" ? fixed(episode.metric(moment, welfare)) : ""));
    const held = range(episode.goods.length).map(
      (good) => goods.at(moment, slot, good) + escrow.at(moment, slot, good),
    );
    const digits = { skill: 2, houses: 0 };
    return [
      ...figures.map((name) => fixed(episode.figure(moment, slot, name), digits[name])),
      ...held.map(String),
    ];
  }

  function update(moment, { chosen }) {
    for (const row of rows) {
      const agent = episode.agent(moment, row.slot);
      if (agent?.name !== row.name)
        row.button.replaceChildren(...(agent ? [badge(agent), agent.name] : ["empty place"]));
      row.name = agent?.name;
      row.button.disabled = !agent;
      row.button.ariaPressed = Boolean(agent) && agent.name === chosen;
      row.element.className = !agent ? "empty" : agent.name === chosen ? "chosen" : "";
      const texts = agent ? [...values(moment, agent), episode.action(moment, agent)] : [];
      row.cells.forEach((cell, k) => setText(cell, texts[k] ?? ""));
      row.cells.at(-1).title = texts.at(-1) ?? "";
    }
  }
  const more =
    used.length > MOST_ROWS && html("p", { class: "note" }, `The first ${MOST_ROWS} of ${used.length}.`);
  const body = html(
    "tbody",
    {},
    rows.map((row) => row.element),
  );
  return { element: html("section", { class: "card agents" }, table(columns, body), more), update };
}

function sightPanel(episode, player) {
  const [title, note, allowed] = [
    html("h2"),
    html("p", { class: "note" }),
    html("p", { class: "note allowed" }),
  ];
  const body = html("div", { class: "body" });
  const close = html("button", { click: () => player.choose(null), title: "Close (esc)" }, "Close");
  const element = card("sight", [title, close], note, body, allowed);
  let view = {};

  function viewOf(role) {
    if (!role) return { elements: [] };
    const pixels = episode.arrays[`map.${role.name}`];
    const board = pixels && new Board(episode, pixels.shape.slice(3), 440);
    const cells = role.fields.map(() => html("td"));
    const rows = role.fields.map((field, k) =>
      html("tr", { title: field.meaning }, html("td", {}, field.name), cells[k]),
    );
    return {
      role,
      board,
      cells,
      elements: [board?.canvas, table([], html("tbody", {}, rows))].filter(Boolean),
    };
  }

  function explain(agent) {
    if (!agent) return "It is not here at this step.";
    if (!episode.has_observations) return "This recording was made without observations.";
    if (view.board)
      return "Its observation: a picture of the map, and a vector. Point at a name for its meaning.";
    const summary =
      episode.map_shape && agent.role !== episode.planner ? ", which sums up the outlined cells" : "";
    return `It gets no picture, only this vector${summary}. Point at a name for its meaning.`;
  }

  function update(moment, { chosen }) {
    element.hidden = !chosen;
    if (!chosen) return;
    const agent = episode.find(moment, chosen);
    const role = episode.has_observations ? agent?.role : undefined;
    if (role !== view.role) {
      view = viewOf(role);
      body.replaceChildren(...view.elements);
    }
    setText(title, `What ${chosen} sees`);
    setText(note, explain(agent));
    allowed.hidden = !role;
    if (!role) return;
    const [vector, mask] = ["flat", "action_mask"].map((part) =>
      episode.arrays[`${part}.${role.name}`].at(moment, agent.slot - role.first_slot),
    );
    role.fields.forEach(({ start, stop }, k) =>
      setText(
        view.cells[k],
        Array.from(vector.subarray(start, stop), (value) => +value.toFixed(3)).join(" "),
      ),
    );
    // Each head's first choice is to do nothing.
    const legal = role.actions.filter((_, k) => mask[k] && !role.heads.includes(k));
    setText(allowed, `It may do: ${grouped(["nothing", ...legal])}.`);
    if (view.board) drawObservation(view.board, moment, agent);
  }
  return { element, update };
}

/** "buy Wood at 0", "buy Wood at 1" and "buy Wood at 2" become "buy Wood at 0 to 2". */
function grouped(actions) {
  const runs = [];
  for (const action of actions) {
    const [, stem, number] = action.match(/^(.* )(-?[\d.]+)$/) ?? [];
    if (stem && runs.at(-1)?.stem === stem) runs.at(-1).end = number;
    else runs.push({ action, stem });
  }
  return runs.map(({ action, end }) => (end ? `${action} to ${end}` : action)).join("; ");
}

function fortunesPanel(episode, player) {
  const timeline = new Timeline(player, "Each agent over time");
  const names = (each) => each.agent_metrics;
  const choice = menu(player, "figure", "Figure of each agent", [
    ...new Set([...FIGURES, ...player.episodes.flatMap(names)]),
  ]);
  const everyone = new Map();
  for (const moment of range(episode.moments)) {
    for (const slot of range(episode.slots)) {
      const serial = episode.arrays.serial.at(moment, slot);
      if (serial < 0 || (moment > 0 && serial === episode.arrays.serial.at(moment - 1, slot))) continue;
      const agent = episode.agent(moment, slot);
      everyone.set(agent.name, { ...agent, serial });
    }
  }
  const stride = Math.ceil(everyone.size / MOST_LINES);
  let [drawn, lines] = [{}, []];

  function redraw({ figure, chosen }) {
    const valuesIn = (each) =>
      each.arrays.agent_metrics.values.filter((_, k) => names(each)[k % names(each).length] === figure);
    if (figure !== drawn.figure) timeline.setRange(extent(player.episodes.map(valuesIn)));
    const shown = names(episode).includes(figure) ? [...everyone.values()] : [];
    lines = shown
      .filter((agent, k) => k % stride === 0 || agent.name === chosen)
      .map((agent) => {
        const value = (moment) =>
          episode.arrays.serial.at(moment, agent.slot) === agent.serial
            ? episode.figure(moment, agent.slot, figure)
            : NaN;
        return { agent, values: range(episode.moments).map(value) };
      });
    const emphasis = ({ name }) =>
      name === chosen ? { style: "stroke-width: 3" } : everyone.has(chosen) ? { opacity: 0.45 } : {};
    timeline.marks.replaceChildren(
      ...lines.map(({ agent, values }) => timeline.line(episode.first, values, agent.color, emphasis(agent))),
    );
    drawn = { figure, chosen };
    choice.value = figure;
  }

  function update(moment, state) {
    if (state.figure !== drawn.figure || state.chosen !== drawn.chosen) redraw(state);
    const present = lines.filter(({ values }) => Number.isFinite(values[moment]));
    const labelled = present.filter(
      ({ agent }) => present.length <= MOST_LABELS || agent.name === state.chosen,
    );
    labelled.sort((a, b) => (a.agent.name === state.chosen) - (b.agent.name === state.chosen));
    const dot = ({ agent, values }) =>
      svg(
        "g",
        { transform: `translate(${timeline.x(episode.first + moment)} ${timeline.y(values[moment])})` },
        svg("circle", { r: 7, fill: agent.color, stroke: "#fff" }),
        svg(
          "text",
          { y: 3, "text-anchor": "middle", style: `fill: ${agent.ink}; font-size: 8.5px` },
          agent.label,
        ),
      );
    timeline.front.replaceChildren(...labelled.map(dot));
    timeline.show(state.step);
  }
  const note = stride > 1 && html("p", { class: "note" }, `One agent in ${stride}.`);
  return { element: card("fortunes", ["Each agent", choice], timeline.element, note), update };
}
