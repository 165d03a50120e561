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

/** A tile for each featured metric: its value, its path over time, and its final value. */
function highlightsPanel(episode, player) {
  const x = linear([player.first - episode.first, player.last - episode.first], 0, 100);
  const seriesIn = (each, name) =>
    each.highlights.includes(name) ? each.arrays.highlights.at(each.highlights.indexOf(name)) : [];
  const tiles = episode.highlights.map((name) => {
    const series = seriesIn(episode, name);
    const span = extent(player.episodes.map((each) => seriesIn(each, name)));
    const digits = series.every((value) => !(value % 1)) ? 0 : Math.max(-span[0], span[1]) < 100 ? 2 : 1;
    const format = /^fee$|_tax_rate$/.test(name) ? percent : (value) => fixed(value, digits);
    const y = linear(span, 19, 1);
    const [value, cursor] = [html("b"), segment(0, 0, 0, 20, "axis")];
    const course = svg(
      "svg",
      { viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": true },
      segment(0, y(0), 100, y(0), "rule"),
      svg("path", { class: "line", d: pathOf(series, x, y), stroke: "var(--accent)" }),
      cursor,
    );
    const end = html("span", { class: "note" }, `ends at ${format(series.at(-1))}`);
    const element = html("li", { class: "card" }, html("span", {}, displayName(name)), value, course, end);
    return { element, series, format, value, cursor };
  });

  function update(moment) {
    for (const { series, format, value, cursor } of tiles) {
      setText(value, format(series[moment]));
      cursor.setAttribute("transform", `translate(${x(moment)})`);
    }
  }
  const elements = tiles.map((tile) => tile.element);
  return { element: html("ul", { class: "highlights" }, elements), update };
}

function metricsPanel(episode, player) {
  const timeline = new Timeline(player, "The economy over time");
  const known = player.episodes.flatMap((each) => each.metrics);
  const names = [
    ...new Set([...episode.highlights, "productivity", "equality", ...known]),
  ].filter((name) => known.includes(name));
  const [choice, note] = [
    menu(player, "metric", "Metric of the economy", names),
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
          timeline.line(other.first, series(other), "var(--edge)", { "stroke-dasharray": "3 3" }),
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
    fill: "var(--pick)",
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
    const holders = episode
      .mobileAgents(moment)
      .map(({ slot }) => [episode.weight(moment, slot), episode.figure(moment, slot, "wealth")])
      .sort((a, b) => a[1] - b[1]);
    let [people, held] = [0, 0];
    const sums = holders.map(([weight, coin]) => [(people += weight), (held += weight * coin)]);
    const points = held > 0 ? sums.map(([below, coin]) => [below / people, coin / held]) : [[1, 1]];
    curve.setAttribute(
      "points",
      [[0, 0], ...points].map(([agents, coin]) => `${x(agents)},${y(coin)}`).join(" "),
    );
  }
  const note = html("p", { class: "note" }, "Share of coin held by the poorest.");
  return { element: card("lorenz", "Lorenz curve", picture, note), update };
}
