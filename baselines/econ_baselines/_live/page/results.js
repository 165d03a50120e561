// What the host and the players both see: the rules, and the results.

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const spaced = (name) => name.replace(/[_-]/g, " ").replace(/([a-z])([A-Z])/g, "$1 $2");
const RESULT_COLUMNS = ["score", "coin", "income", "tax", "transfer", "labour"];

function rulesCard({ about, rules }, ...more) {
  const list = html("ul", { class: "note" }, rules.map((text) => html("li", {}, text)));
  const text = about.map((paragraph) => html("p", {}, paragraph));
  return html("details", { class: "card rules", open: "" }, html("summary", {}, "How to play"), text, more, list);
}

function tile(name, value) {
  return html("div", { class: "tile" }, html("span", { class: "note" }, name), value);
}

function resultsCard() {
  const body = html("div");
  const element = card("results", "Results", body);
  element.hidden = true;

  function row(agent, columns, own) {
    const who = [agent.player && html("b", {}, agent.player), html("span", { class: "note" }, agent.agent)];
    const figure = (value) => (value === undefined ? "" : fixed(value ?? NaN, Math.abs(value) < 100 ? 1 : 0));
    const cells = columns.map((name) => html("td", {}, figure(agent[name])));
    return html("tr", { class: agent.agent === own ? "own" : "" }, html("td", {}, who), cells);
  }

  function update(results, own) {
    if (element.hidden === !results) return;
    element.hidden = !results;
    if (!results) return;
    const { agents, metrics } = results;
    const tiles = Object.entries(metrics).map(([name, value]) => tile(spaced(name), fixed(value ?? NaN, 2)));
    const tables = [...new Set(agents.map(({ role }) => role))].reverse().map((role) => {
      const members = agents.filter((agent) => agent.role === role);
      const columns = RESULT_COLUMNS.filter((name) => name in members[0]);
      return table([role, ...columns], html("tbody", {}, members.map((agent) => row(agent, columns, own))));
    });
    const note = "A score is the sum of an agent's rewards. An agent without a player's name was the policy's.";
    body.replaceChildren(html("div", { class: "tiles" }, tiles), ...tables, html("p", { class: "note" }, note));
    scrollTo(0, 0);
  }
  return { element, update };
}
