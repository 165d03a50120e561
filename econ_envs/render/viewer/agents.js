// The agents: a table of all, the planners' decisions, and each one's metrics by skill and over time.

const [MOST_LINES, MOST_LABELS] = [40, 12];
const FIGURES = ["wealth", "labor", "utility"];
const COUNTS = ["houses", "harvest", "staff", "region"];
const EXTRAS = [...COUNTS, "offer", "consumption"]; // listed for the roles that have them

function agentsPanel(episode, player) {
  const { goods, goods_escrow: escrow } = episode.arrays;
  const extras = EXTRAS.filter((name) => episode.agent_metrics.includes(name));
  const figures = ["skill", ...FIGURES, ...extras];
  const has = (role, name) =>
    range(episode.moments).some((moment) =>
      range(role.slots).some((k) => episode.figure(moment, role.first_slot + k, name)),
    );
  const roles = episode.roles.filter((role) => role !== episode.planner);
  const lacks = new Map(roles.map((role) => [role, extras.filter((name) => roles.length > 1 && !has(role, name))]));
  const list = new AgentTable(episode, player, [...figures.map(displayName), ...episode.goods, "next action"]);
  const planners = episode.plannerSlots.map((slot) => plannerPanel(episode, player, slot));

  function update(moment, state) {
    list.show(state, (slot) => {
      const agent = episode.agent(moment, slot);
      if (!agent) return { vacancy: "empty place" };
      const figure = (name) =>
        fixed(episode.figure(moment, slot, name), name === "skill" ? 2 : COUNTS.includes(name) ? 0 : 1);
      const texts = [
        ...figures.map((name) => (lacks.get(agent.role).includes(name) ? "" : figure(name))),
        ...episode.goods.map((_, good) => String(goods.at(moment, slot, good) + escrow.at(moment, slot, good))),
      ];
      return { agent, texts, finish: (cell) => showChoices(cell, episode, moment, agent) };
    });
    for (const planner of planners) planner.update(moment, state);
  }
  const unmarked =
    !episode.has_observations &&
    episode.metric(episode.moments - 1, "masked_actions") > 0 &&
    html("p", { class: "note" }, "Some choices were masked. Without observations, they cannot be marked.");
  const parts = [planners.map(({ element }) => element), list.element, unmarked];
  return { element: html("section", { class: "card agents" }, ...parts), update };
}

/** A planner's latest decision in full. It stays in view until the next. */
function plannerPanel(episode, player, slot) {
  const planner = episode.agent(0, slot);
  const welfare = episode.regions ? `region_${slot - episode.slots}_welfare` : "welfare";
  const decisions = range(episode.moments - 1).filter((moment) => decides(episode, moment, planner));
  const button = html("button", { click: () => player.choose(planner.name) }, badge(planner), planner.name);
  const [note, list] = [html("span", { class: "note" }), html("ul", { class: "decision" })];
  let drawn;

  function update(moment, { chosen }) {
    const latest = decisions.findLast((each) => each <= moment);
    const when = latest === undefined ? "no decision so far" : `its decision at step ${episode.first + latest}:`;
    setText(note, `welfare ${fixed(episode.metric(moment, welfare))} · ${when}`);
    button.ariaPressed = chosen === planner.name;
    if (latest === drawn) return;
    drawn = latest;
    const choices = latest === undefined ? [] : choicesAt(episode, latest, planner);
    list.replaceChildren(...choices.map((choice) => html("li", {}, choiceText(choice))));
  }
  return { element: html("div", { class: "planner" }, html("p", {}, button, note), list), update };
}

/** In place of a map: a dot for each agent. Where it will end is faint. */
function skillPanel(episode, player) {
  const choice = menu(player, "bySkill", "Metric by skill", episode.agent_metrics);
  const [axes, future, marks] = range(3).map(() => svg("g"));
  const picture = chart("Each agent by skill", axes, future, marks);
  const stride = Math.ceil(episode.slots / MOST_DOTS);
  let [drawn, x, y] = [];

  function dots(moment, name, chosen) {
    const dot = (agent) => {
      const [skill, value] = ["skill", name].map((each) => episode.figure(moment, agent.slot, each));
      const look = agent.name === chosen ? { r: 4, fill: "var(--warm)" } : { r: 2.2, fill: "var(--accent)" };
      const place = { cx: x(skill), cy: y(value), click: () => player.choose(agent.name) };
      const hint = svg("title", {}, `${agent.name}: ${fixed(value)}`);
      return Number.isFinite(value) ? svg("circle", { ...place, ...look }, hint) : [];
    };
    const shown = episode.mobileAgents(moment).filter(({ slot, name }) => slot % stride === 0 || name === chosen);
    return shown.flatMap(dot);
  }

  function update(moment, { bySkill = "labor", chosen }) {
    if (bySkill !== drawn && episode.agent_metrics.includes(bySkill)) {
      const [across, up] = ["skill", bySkill].map((name) => figureExtent(player, name));
      [x, y] = [linear(across, LEFT, RIGHT), linear(up, BOTTOM, TOP)];
      const skills = roundTicks(across).map((skill) => label(x(skill), HEIGHT - 5, brief(skill)));
      axes.replaceChildren(...gridLines(y, roundTicks(up)).flat(), ...skills);
      filled(future, { opacity: 0.2 }, []).replaceChildren(...dots(episode.moments - 1, bySkill));
      choice.value = drawn = bySkill;
    }
    marks.replaceChildren(...dots(moment, drawn ?? "labor", chosen));
  }
  const sample = stride > 1 ? `one agent in ${stride}` : "each agent";
  const note = html("p", { class: "note" }, `A dot for ${sample}, with skill across. Faint dots are the last step.`);
  return { element: card("skills", ["By skill", choice], picture, note), update };
}

/** Of one of the agents' metrics, over all steps of all episodes. */
function figureExtent(player, name) {
  const valuesIn = ({ arrays, agent_metrics: names }) =>
    arrays.agent_metrics.values.filter((_, k) => names[k % names.length] === name);
  return extent(player.episodes.map(valuesIn));
}

function fortunesPanel(episode, player) {
  const timeline = new Timeline(player, "Each agent over time");
  const names = (each) => each.agent_metrics;
  const choice = menu(player, "figure", "Metric of each agent", [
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
    if (figure !== drawn.figure) timeline.setRange(figureExtent(player, figure));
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
      ...lines.map(({ agent, values }) =>
        timeline.line(episode.first, values, legible(agent.color), emphasis(agent)),
      ),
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
        svg("circle", { r: 7, fill: agent.color, stroke: "var(--edge)" }),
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
