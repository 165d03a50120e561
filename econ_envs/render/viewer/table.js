// A table with a row for each agent. A click on a row chooses its agent.

const [MOST_ROWS, MOST_UNFOLDED, FOLDED_ROWS] = [200, 32, 10];

class AgentTable {
  constructor(episode, player, columns) {
    const { serial } = episode.arrays;
    const used = range(episode.slots).filter((slot) =>
      range(episode.moments).some((moment) => serial.at(moment, slot) >= 0),
    );
    // Where there are many agents, the few of a small role come before the crowd.
    if (used.length > MOST_UNFOLDED / 2) used.sort((a, b) => episode.roleAt(a).slots - episode.roleAt(b).slots);
    // A row lasts as long as its slot, so that it can be clicked while the episode plays.
    this.rows = used.slice(0, MOST_ROWS).map((slot) => {
      const row = { slot, name: null, button: html("button") };
      row.cells = columns.map((name) => html("td", { "data-label": name }));
      const click = () => row.name && player.choose(row.name);
      row.element = html("tr", { click }, html("td", {}, row.button), row.cells);
      return row;
    });
    this.isFolded = used.length > MOST_UNFOLDED;
    this.all = used.length > MOST_ROWS ? `the first ${MOST_ROWS} of ${used.length}` : `all ${used.length}`;
    this.fold = this.isFolded && html("button", { click: () => this.toggle() }, `Show ${this.all}`);
    const headings = ["agent", ...columns].map((name) => html("th", { scope: "col" }, name));
    const body = html("tbody", {}, ...this.rows.map((row) => row.element));
    const grid = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
    const longest = (text) => Math.max(...text.split(" ").map((word) => word.length));
    const names = Math.max(...episode.roles.map(({ name }) => name.length)) + 8;
    const letters = names + sum(columns.map((name) => Math.max(6, longest(name)) + 1));
    this.element = html("div", { class: "roster", style: `--letters: ${letters}` }, grid, this.fold);
  }

  toggle() {
    this.isFolded = !this.isFolded;
    setText(this.fold, this.isFolded ? `Show ${this.all}` : "Show fewer");
    this.show(...this.shown);
  }

  /**
   * `entryAt(slot)` gives the `agent`, the `texts` of all cells but the last, and `finish(cell)` for that one.
   * A row with no agent says its `vacancy`, or else is hidden.
   */
  show({ chosen }, entryAt) {
    this.shown = [{ chosen }, entryAt];
    this.rows.forEach((row, place) => {
      const { agent, texts, finish, vacancy } = this.isFolded && place >= FOLDED_ROWS ? {} : entryAt(row.slot);
      row.element.hidden = !agent && !vacancy;
      if (agent?.name !== row.name)
        row.button.replaceChildren(...(agent ? [badge(agent), agent.name] : [vacancy ?? ""]));
      row.name = agent?.name;
      row.button.disabled = !agent;
      row.button.ariaPressed = row.name === chosen;
      row.element.className = !agent ? "empty" : row.name === chosen ? "chosen" : "";
      (agent ? texts : row.cells.map(() => "")).forEach((text, k) => setText(row.cells[k], text));
      finish?.(row.cells.at(-1));
    });
  }
}

function showNet(cell, amount) {
  const text = fixed(amount);
  cell.className = text.startsWith("-") ? "loss" : "";
  setText(cell, amount >= 0.05 ? `+${text}` : text);
}
