// The economy as a whole.

function titlePanel(episode, player) {
  const totals = html("p", { class: "totals" });
  const rival = player.episodes.find((other) => other !== episode);
  const sameScenario = rival?.scenario === episode.scenario;
  const facts = [
    episode.name !== episode.scenario && episode.scenario,
    rival && (rival.luck === episode.luck ? "same seed" : "another seed"),
  ];
  const differences = sameScenario ? episode.differences : [];
  const note = [
    ...facts,
    ...differences.slice(0, 4),
    differences.length > 4 && `${differences.length - 4} more differences`,
  ];
  const element = html(
    "div",
    { class: "title" },
    html("h1", {}, episode.name),
    totals,
    html("p", { class: "note" }, note.filter(Boolean).join(" · ")),
  );

  function update(moment, { step }) {
    const figures = [
      ...episode.featured_metrics.map((name) => [name, 2]),
      ["productivity", 0],
      ["equality", 2],
      ["mean_utility", 1],
    ].filter(([name]) => episode.metrics.includes(name));
    const texts = figures.map(
      ([name, digits]) => `${displayName(name)} ${fixed(episode.metric(moment, name), digits)}`,
    );
    if (step > episode.last) texts.push(`ended at step ${episode.last}`);
    if (step < episode.first) texts.push(`begins at step ${episode.first}`);
    setText(totals, texts.join(" · "));
  }
  return { element, update };
}

function metricsPanel(episode, player) {
  const timeline = new Timeline(player, "The economy over time");
  const known = player.episodes.flatMap((each) => each.metrics);
  const names = [
    ...new Set([...episode.featured_metrics, "productivity", "equality", ...known]),
  ].filter((name) => known.includes(name));
  const [choice, note] = [
    menu(player, "metric", "Figure of the economy", names),
    html("p", { class: "note" }),
  ];
  let drawn;

  function update(moment, { step, metric = names[0] }) {
    if (metric !== drawn) {
      const series = (each) => range(each.moments).map((when) => each.metric(when, metric));
      timeline.setRange(extent(player.episodes.map(series)));
      const rivals = player.episodes.filter((other) => other !== episode);
      timeline.marks.replaceChildren(
        ...rivals.map((other) =>
          timeline.line(other.first, series(other), "#8a8a8a", { "stroke-dasharray": "3 3" }),
        ),
        timeline.line(episode.first, series(episode), "var(--accent)"),
      );
      choice.value = drawn = metric;
    }
    setText(
      note,
      `Now ${fixed(episode.metric(moment, metric), 2)}.${player.episodes.length > 1 ? " The other episode is dashed." : ""}`,
    );
    timeline.show(step);
  }
  return { element: card("metrics", ["Economy", choice], timeline.element, note), update };
}

function lorenzPanel(episode) {
  const [x, y, shares] = [linear([0, 1], LEFT, RIGHT), linear([0, 1], BOTTOM, TOP), [0, 0.5, 1]];
  const curve = svg("polygon", {
    fill: "#0072b222",
    stroke: "var(--accent)",
    "stroke-width": 1.5,
    "stroke-linejoin": "round",
  });
  const picture = chart(
    "Lorenz curve",
    gridLines(y, shares, percent),
    shares.map((share) => label(x(share), HEIGHT - 5, percent(share))),
    curve,
  );

  function update(moment) {
    const coins = episode
      .mobileAgents(moment)
      .map(({ slot }) => episode.figure(moment, slot, "wealth"))
      .sort((a, b) => a - b);
    const total = coins.reduce((sum, coin) => sum + coin, 0);
    let held = 0;
    const points =
      total > 0 ? coins.map((coin, k) => [(k + 1) / coins.length, (held += coin) / total]) : [[1, 1]];
    curve.setAttribute(
      "points",
      [[0, 0], ...points].map(([agents, coin]) => `${x(agents)},${y(coin)}`).join(" "),
    );
  }
  const note = html("p", { class: "note" }, "Share of coin held by the poorest.");
  return { element: card("lorenz", "Lorenz curve", picture, note), update };
}
