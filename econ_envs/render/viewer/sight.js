// The chosen agent's observation, its legal actions, and its choice among them.

function sightPanel(episode, player) {
  const [title, note] = [html("h2"), html("p", { class: "note" })];
  const [choice, allowed] = [html("p", { class: "choice" }), html("p", { class: "note allowed" })];
  const body = html("div", { class: "body" });
  const close = html("button", { click: () => player.choose(null), title: "Close (esc)" }, "Close");
  const element = card("sight", [title, close], choice, allowed, note, body);
  let view = {};

  function viewOf(role) {
    if (!role) return { elements: [] };
    const pixels = episode.arrays[`map.${role.name}`];
    const board = pixels && new Board(episode, pixels.shape.slice(3), 440);
    const cells = role.fields.map(() => html("td"));
    const rows = role.fields.map((field, k) =>
      html("tr", {}, html("td", { "data-meaning": field.meaning }, field.name), cells[k]),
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
    if (view.board) return "Its observation: a picture of the map, and a vector.";
    const summary =
      episode.map_shape && agent.role !== episode.planner ? ", which summarises the outlined cells" : "";
    return `It gets no picture, only this vector${summary}.`;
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
    choice.hidden = !agent;
    if (agent) showChoices(choice, episode, moment, agent, "On this step it chooses: ");
    allowed.hidden = !role;
    if (!role) return;
    setText(allowed, legalActions(role, episode.own("action_mask", moment, agent)));
    const vector = episode.own("flat", moment, agent);
    role.fields.forEach(({ start, stop }, k) =>
      setText(
        view.cells[k],
        Array.from(vector.subarray(start, stop), (value) => +value.toFixed(3)).join(" "),
      ),
    );
    if (view.board) drawObservation(view.board, moment, agent);
  }
  return { element, update };
}
