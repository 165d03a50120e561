// Taxes: the income tax's schedule, and who paid what.

const MOST_BRACKET_LABELS = 8;

function schedulePanel(episode, player, ...region) {
  const { cutoffs } = episode;
  const lowest = extent(player.episodes.map((each) => each.arrays.tax_rates?.values ?? []))[0];
  const [y, each] = [linear([lowest, 1], BOTTOM, TOP), (RIGHT - LEFT) / cutoffs.length];
  const stride = Math.ceil(cutoffs.length / MOST_BRACKET_LABELS);
  const labels = cutoffs.map(
    (cutoff, k) => k % stride === 0 && label(LEFT + k * each, HEIGHT - 5, brief(cutoff)),
  );
  const bars = svg("g", { "font-size": 10 });
  const picture = chart("Tax schedule", gridLines(y, roundTicks([lowest, 1]), percent), labels, bars);
  const rest = html("p", { class: "note rates" });
  const residents = html("p", { class: "note residents" });
  let drawn;

  function update(moment) {
    const rates = [...episode.arrays.tax_rates.at(moment, ...region)];
    const here = region.flatMap((k) =>
      episode.mobileAgents(moment).filter(({ slot }) => episode.figure(moment, slot, "region") === k),
    );
    const key = [...rates, ...here.map(({ name }) => name)].join();
    if (drawn === key) return;
    drawn = key;
    residents.replaceChildren(`${here.length} live here `, ...here.slice(0, MOST_LABELS).map(badge));
    const hints = rates.map((rate, k) => `${percent(rate)} from ${+cutoffs[k].toPrecision(7)}`);
    const fit = stride === 1 && rates.every((rate) => percent(rate).length * cutoffs.length <= 36);
    setText(rest, fit ? "" : hints.join(" · "));
    bars.replaceChildren(
      ...rates.flatMap((rate, k) => [
        bar(LEFT + k * each, 0.95 * each, y(0), y(rate), "var(--accent)", hints[k]),
        ...(fit ? [label(LEFT + (k + 0.475) * each, y(Math.max(0, rate)) - 3, percent(rate))] : []),
      ]),
    );
  }
  const note = html("p", { class: "note" }, "Marginal rate, by income in a period.");
  const title = region.length ? `Income tax in region ${region}` : "Income tax";
  return { element: card("schedule", title, picture, note, rest, region.length > 0 && residents), update };
}

/** Each tax has a column, and the amounts run from the start of the income tax's period. */
function bookedTaxes(episode) {
  const taxes = episode.usedAccounts().filter(({ kind }) => kind === "tax");
  const periods = episode.assessed.size ? [...episode.assessed.keys()] : episode.taxDays;
  const start = (day) => periods.findLast((each) => each < day) ?? episode.first;
  return {
    columns: ["income", ...taxes.map(({ name }) => displayName(name)), "transfers"],
    explain: (day) => `From the ledger, after step ${start(day)}.`,
    amounts(day, agent) {
      const flows = episode.flows(agent, episode.momentAt(start(day)), episode.momentAt(day));
      const paid = taxes.map(({ index }) => -flows[index]);
      return [episode.sumOf(flows, "income"), ...paid, episode.sumOf(flows, "transfer")];
    },
  };
}

/** With no ledger there is only the income tax's record, which nets all else into one amount. */
function assessedTaxes(episode) {
  return {
    columns: ["income", "income tax", "all else"],
    explain: () => "There is no ledger, so “all else” is that step's transfers less any other tax or spending.",
    amounts(day, { slot }) {
      const record = episode.assessed.get(day).get(slot);
      return record && [record.income, record.paid, record.transfer];
    },
  };
}

function taxDayPanel(episode, player) {
  const { taxDays: days, arrays, wealth_tax: wealthTax } = episode;
  const source = arrays.ledger ? bookedTaxes(episode) : assessedTaxes(episode);
  const list = new AgentTable(episode, player, [...source.columns, "net"]);
  const [title, note] = [html("h2"), html("p", { class: "note" })];
  const jump = (direction, text, hint) =>
    html("button", { click: () => player.seekTaxDay(direction), title: hint, "aria-label": hint }, text);
  const jumps = html("span", { class: "jumps" }, jump(-1, "‹", "Previous tax day"), jump(1, "›", "Next tax day"));
  let drawn = { day: null };

  function entriesOn(day) {
    const moment = episode.momentAt(day);
    return range(episode.slots).map((slot) => {
      const agent = episode.agent(moment, slot);
      const amounts = agent && source.amounts(day, agent);
      if (!amounts) return {};
      const [paid, received] = [sum(amounts.slice(1, -1)), amounts.at(-1)];
      const [texts, finish] = [amounts.map((amount) => fixed(amount)), (cell) => showNet(cell, received - paid)];
      return { agent, texts, finish, paid, received, weight: episode.weight(moment, slot) };
    });
  }

  function update(moment, state) {
    const day = days.findLast((each) => each <= state.step);
    if (day === drawn.day && state.chosen === drawn.chosen) return;
    drawn = { day, chosen: state.chosen };
    const entries = day ? entriesOn(day) : [];
    const total = (key) => fixed(sum(entries.map((entry) => (entry.agent ? entry.weight * entry[key] : 0))));
    const waiting = days.length ? `The first is at step ${days[0]}.` : "There is none in this recording.";
    setText(title, day ? `Tax day: step ${day}` : "Tax day");
    const totals = `These agents paid ${total("paid")} and got ${total("received")}.`;
    setText(note, day ? `${source.explain(day)} ${totals}` : waiting);
    list.show(state, (slot) => entries[slot] ?? {});
  }
  const rule =
    wealthTax?.period &&
    `The wealth tax takes ${percent(wealthTax.rate)} of wealth above ${wealthTax.exemption} ` +
      `every ${wealthTax.period} steps.`;
  const element = card("tax-day", [title, jumps], rule && html("p", { class: "note" }, rule), note, list.element);
  return { element, update };
}
