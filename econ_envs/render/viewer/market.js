// The market in one good: open orders, and the prices paid.

const SIDES = [
  { side: "bids", sign: 1, color: "var(--accent)" },
  { side: "asks", sign: -1, color: "var(--warm)" },
];

function bookPanel(episode, player, good) {
  const { book } = episode.arrays;
  const [name, prices] = [episode.market[good], book.shape[3]];
  const each = (RIGHT - LEFT) / prices;
  const ticks = prices <= 12 ? range(prices) : roundTicks([0, prices - 1], true);
  const marks = svg("g");
  const picture = chart(
    `Order book of ${name}`,
    marks,
    ticks.map((price) => label(LEFT + (price + 0.5) * each, HEIGHT - 5, String(price))),
    label(RIGHT, TOP + 12, "bids", "end"),
    label(RIGHT, BOTTOM - 5, "asks", "end"),
  );

  function update(moment, { step }) {
    const books = player.episodes.map((other) => other.arrays.book?.at(other.momentAt(step)) ?? []);
    const deepest = 10 * Math.max(1, Math.ceil(extent(books)[1] / 10));
    const y = linear([-deepest, deepest], BOTTOM, TOP);
    const bars = SIDES.flatMap(({ side, sign, color }, index) =>
      [...book.at(moment, good, index)].flatMap((count, price) =>
        count
          ? bar(
              LEFT + (price + 0.1) * each,
              0.8 * each,
              y(0),
              y(sign * count),
              color,
              `${side} at ${price}: ${count}`,
            )
          : [],
      ),
    );
    marks.replaceChildren(
      ...gridLines(y, [-deepest, 0, deepest], (count) => brief(Math.abs(count))).flat(),
      ...bars,
    );
  }
  const note = html("p", { class: "note" }, "Open orders, by price.");
  return { element: card("book", `${name}: order book`, picture, note), update };
}

function pricesPanel(episode, player, good) {
  const name = episode.market[good];
  const trades = episode.trades.filter((trade) => episode.goods[trade.good] === name);
  const [timeline, note] = [new Timeline(player, `Prices of ${name}`), html("p", { class: "note" })];
  timeline.setRange([0, episode.arrays.book.shape[3] - 1]);
  const stride = Math.ceil(trades.length / MOST_DOTS);
  const dots = trades
    .filter((_, k) => k % stride === 0)
    .map(({ step, price }) => `M${timeline.x(step).toFixed(1)} ${timeline.y(price).toFixed(1)}h0`);
  timeline.marks.append(
    svg("path", {
      d: dots.join(""),
      stroke: "var(--accent)",
      "stroke-width": 4,
      "stroke-linecap": "round",
      opacity: 0.75,
    }),
  );

  function update(moment, { step }) {
    const count = trades.findLastIndex((trade) => trade.step <= step) + 1;
    const last = trades[count - 1];
    const who = (slot) => episode.agent(episode.momentAt(last.step), slot).name;
    setText(
      note,
      last
        ? `${count} so far. Step ${last.step}: ${who(last.seller)} sold to ${who(last.buyer)} at ${last.price}.`
        : "No trade so far.",
    );
    timeline.show(step);
  }
  return { element: card("prices", `${name}: prices paid`, timeline.element, note), update };
}
