// What an agent may do at a step, and what it chooses there. A recording keeps that choice in the next row.

/** For each head: the action's name, and whether it is to do nothing or was masked. */
function choicesAt(episode, moment, agent) {
  const { actions, heads } = agent.role;
  const mask = episode.own("action_mask", moment, agent);
  return Array.from(episode.own("actions", moment + 1, agent), (choice, head) => ({
    name: actions[heads[head] + choice],
    isIdle: choice === 0,
    isMasked: choice > 0 && mask?.[heads[head] + choice] === 0,
  }));
}

const choiceText = ({ name, isMasked }) => (isMasked ? html("span", { class: "masked" }, `${name} (masked)`) : name);

/** Whether it could do anything but nothing, or tried to. */
function decides(episode, moment, agent) {
  const mayAct = episode.own("action_mask", moment, agent)?.some((open, k) => open && !agent.role.heads.includes(k));
  return mayAct || episode.own("actions", moment + 1, agent).some(Boolean);
}

function showChoices(element, episode, moment, agent, lead = "") {
  if (moment === episode.moments - 1) return setText(element, lead && "The recording ends on this step.");
  const made = choicesAt(episode, moment, agent).filter(({ isIdle }) => !isIdle);
  const parts = made.length ? made.flatMap((choice) => [", ", choiceText(choice)]).slice(1) : ["nothing"];
  const leaves = episode.agent(moment + 1, agent.slot)?.name !== agent.name;
  element.replaceChildren(lead, ...parts, leaves ? ", but leaves first" : "");
}

/** Exactly those that the mask allows, with a line for each head. A head's first choice is to do nothing. */
function legalActions({ actions, heads }, mask) {
  const lines = heads
    .map((start, head) => range((heads[head + 1] ?? actions.length) - start - 1).map((k) => start + 1 + k))
    .map((places) => ranges(places.map((k) => (mask[k] ? actions[k] : null))).join("; "))
    .filter(Boolean);
  if (lines.length > 1) return ["It may do nothing, or one action from each of these lines:", ...lines].join("\n");
  return `It may do: ${["nothing", ...lines].join("; ")}.`;
}

/** Three or more evenly spaced neighbours become one, as in "buy Wood at 0 to 2". A null is a gap. */
function ranges(actions) {
  const runs = [];
  for (const action of actions) {
    const [, stem, number, unit] = action?.match(/^(.* )(-?\d+(?:\.\d+)?)( \D+|)$/) ?? [];
    const run = runs.at(-1);
    const gap = +(number - run?.numbers.at(-1)).toPrecision(8);
    if (stem && run?.stem === stem && run.unit === unit && (run.gap ??= gap) === gap) run.numbers.push(number);
    else runs.push({ action, stem, unit, numbers: [number] });
  }
  return runs.flatMap(({ action, stem, unit, gap, numbers }) => {
    if (!stem) return action ?? [];
    if (numbers.length < 3) return numbers.map((number) => stem + number + unit);
    return `${stem}${numbers[0]} to ${numbers.at(-1)}${unit}${gap === 1 ? "" : ` in steps of ${gap}`}`;
  });
}
