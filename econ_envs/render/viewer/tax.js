// The income tax: its schedule, and what each tax day moved.

const MOST_BRACKET_LABELS = 8;

function schedulePanel(episode, player, ...region) {
  const { cutoffs } = episode;
  const lowest = extent(player.episodes.map((each) => each.arrays.tax_rates?.values ?? []))[0];
  const [y, each] = [linear([lowest, 1], BOTTOM, TOP), (RIGHT - LEFT) / cutoffs.length];
  const stride = Math.ceil(cutoffs.length / MOST_BRACKET_LABELS);
  const labels = cutoffs.map(
    (cutoff, k) => k % stride === 0 && label(LEFT + k * each, HEIGHT - 5, brief(cutoff)),
  );
  const bars = svg("g");
  const picture = chart("Tax schedule", gridLines(y, roundTicks([lowest, 1]), percent), labels, bars);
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
    bars.replaceChildren(
      ...rates.flatMap((rate, k) => [
        bar(
          LEFT + k * each,
          0.95 * each,
          y(0),
          y(rate),
          "var(--accent)",
          `${percent(rate)} from ${brief(cutoffs[k])}`,
        ),
        ...(stride === 1
          ? [label(LEFT + (k + 0.475) * each, y(Math.max(0, rate)) - 3, `${Math.round(100 * rate)}%`)]
          : []),
      ]),
    );
  }
  const note = html("p", { class: "note" }, "Marginal rate, by income in a period.");
  const title = region.length ? `Tax in region ${region}` : "Tax schedule";
  return { element: card("schedule", title, picture, note, region.length > 0 && residents), update };
}

function taxDayPanel(episode, player) {
  const days = [...episode.taxDays.keys()];
  const [title, body, note] = [html("h2"), html("tbody"), html("p", { class: "note" })];
  const jump = (direction, text, hint) =>
    html("button", { click: () => player.seekTaxDay(direction), title: hint, "aria-label": hint }, text);
  const tools = html(
    "span",
    { class: "jumps" },
    jump(-1, "‹", "Previous tax day"),
    jump(1, "›", "Next tax day"),
  );
  let drawn = null;

  function update(moment, { step }) {
    const day = days.findLast((each) => each <= step);
    if (day === drawn) return;
    drawn = day;
    const entries = episode.taxDays.get(day) ?? [];
    const total = (key) => fixed(entries.reduce((sum, entry) => sum + entry[key], 0));
    setText(title, day ? `Tax day: step ${day}` : "Tax day");
    const waiting = days.length ? `The first is at step ${days[0]}.` : "There is none in this recording.";
    setText(note, day ? `${total("paid")} paid in tax, ${total("transfer")} given back.` : waiting);
    body.replaceChildren(
      ...entries.slice(0, MOST_ROWS).map(({ slot, income, paid, transfer }) => {
        const agent = episode.agent(episode.momentAt(day), slot);
        return html(
          "tr",
          { title: agent.name },
          html("td", {}, badge(agent)),
          [income, paid, transfer].map((amount) => html("td", {}, fixed(amount))),
          netCell(transfer - paid),
        );
      }),
    );
  }
  return {
    element: card("tax-day", [title, tools], table(["", "income", "tax", "transfer", "net"], body), note),
    update,
  };
}
