// Who pays and who receives, from the ledger.

function ledgerPanel(episode) {
  const used = episode.usedAccounts();
  const [body, note] = [html("tbody"), html("p", { class: "note" })];
  setText(note, "Coin since the agent arrived. The last column is transfers less taxes and fees.");

  function update(moment) {
    const rows = episode.mobileAgents(moment).slice(0, MOST_ROWS);
    body.replaceChildren(
      ...rows.map((agent) => {
        const flows = episode.arrays.ledger.at(moment, agent.slot);
        const net = ["tax", "transfer"].reduce((sum, kind) => sum + episode.booked(moment, agent.slot, kind), 0);
        return html(
          "tr",
          { title: agent.name },
          html("td", {}, badge(agent)),
          used.map(({ index }) => html("td", {}, fixed(flows[index]))),
          netCell(net),
        );
      }),
    );
  }
  const columns = ["", ...used.map(({ name }) => name.replaceAll("_", " ")), "net from government"];
  return { element: card("ledger", "Who pays", table(columns, body), note), update };
}

function netCell(amount) {
  const text = fixed(amount);
  return html("td", { class: text.startsWith("-") ? "loss" : "" }, amount >= 0.05 ? `+${text}` : text);
}
