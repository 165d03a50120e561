// Who pays and who receives, from the ledger.

function ledgerPanel(episode, player) {
  const used = episode.usedAccounts();
  const list = new AgentTable(episode, player, [...used.map(({ name }) => displayName(name)), "net from government"]);

  function update(moment, state) {
    list.show(state, (slot) => {
      const agent = episode.agent(moment, slot);
      if (!agent) return {};
      const flows = [...episode.arrays.ledger.at(moment, slot)];
      const texts = used.map(({ index }) => fixed(flows[index]));
      return { agent, texts, finish: (cell) => showNet(cell, episode.sumOf(flows, ...PUBLIC)) };
    });
  }
  const note = html("p", { class: "note" }, "Coin since the agent arrived. What it paid is negative.");
  return { element: card("ledger", "Who pays", note, list.element), update };
}
