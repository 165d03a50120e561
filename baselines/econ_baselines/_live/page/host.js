// The host's page. It can be shown to a class: seats' links and the whole world are not on it until asked for.

const RATES = [0.2, 0.5, 1, 2, 5, 10];

function seatStatus(seat) {
  if (seat.name === null) return "free: policy";
  if (!seat.is_connected) return "dropped out: policy";
  if (seat.is_away) return "away: policy";
  return seat.is_awaited ? "deciding" : "ready";
}

function seatsCard({ url }, send) {
  const [body, summary] = [html("tbody"), html("span", { class: "note" })];

  function newRow() {
    const [agent, name, status, link] = [html("td"), html("td"), html("td"), html("a", { target: "_blank" }, "link")];
    const free = html("button", { click: () => send({ type: "free", token: link.hash.slice(1) }) }, "Free");
    const element = body.appendChild(html("tr", {}, agent, name, status, html("td", {}, link), html("td", {}, free)));
    return (seat) => {
      setText(agent, seat.agent ?? `${seat.role}, empty`);
      setText(name, seat.name ?? "");
      setText(status, seatStatus(seat));
      link.href = `${url}#${seat.token}`;
      free.disabled = seat.name === null;
      element.className = seat.is_awaited ? "own" : "";
    };
  }

  const rows = [];
  function update({ seats }) {
    const taken = seats.filter((seat) => seat.name !== null);
    [...taken, ...seats.filter((seat) => seat.name === null)].forEach((seat, k) => (rows[k] ??= newRow())(seat));
    const awaited = seats.filter((seat) => seat.is_awaited).length;
    setText(summary, `${taken.length} of ${seats.length} taken${awaited ? `, ${awaited} deciding` : ""}`);
  }
  return { element: card("seats", ["Seats", summary], table(["agent", "player", "status", "", ""], body)), update };
}

function worldCard(token) {
  let [wanted, shown] = ["", ""];
  const refresh = () => {
    if (!details.open || !picture.complete || wanted === shown) return;
    picture.src = `frame/${token}?${(shown = wanted)}`;
  };
  const picture = html("img", { alt: "The whole economy" });
  const details = html("details", { toggle: refresh }, html("summary", {}, "The whole economy, which no player sees"), picture);
  const refreshing = setInterval(refresh, 500);
  let count = 0;
  return {
    element: html("section", { class: "card world" }, details),
    update: () => (wanted = `${++count}`),
    stop: () => clearInterval(refreshing),
  };
}

function hostPage(description, send, token) {
  const [seats, world, results] = [seatsCard(description, send), worldCard(token), resultsCard()];
  let state;
  const button = (text, type, kind = "") => html("button", { class: kind, click: () => send({ type: type() }) }, text);
  const run = button("Start", () => (state.status === "running" ? "pause" : "run"), "primary");
  const [end, restart] = [button("End game", () => "end"), button("Restart", () => "restart")];
  const option = (rate) => html("option", { value: rate }, `real time, ${rate} steps/s`);
  const pace = html(
    "select",
    { "aria-label": "Pace", change: () => send({ type: "pace", rate: +pace.value || null }) },
    html("option", { value: 0 }, "in turns"),
    RATES.map(option),
  );
  const isOpen = html("input", { type: "checkbox", change: () => send({ type: isOpen.checked ? "open" : "close" }) });
  const saved = html("p", { id: "saved" });

  function update(latest) {
    const { status, rate, files, save_error: error } = latest;
    setText(run, { running: "Pause", paused: "Resume" }[status] ?? "Start");
    run.disabled = status === "ended";
    end.disabled = status !== "paused";
    restart.disabled = status === "running" || status === "ready";
    if (rate !== state?.rate) {
      if (rate && ![...pace.options].some(({ value }) => +value === rate)) pace.append(option(rate));
      pace.value = rate ?? 0;
    }
    if (latest.is_open !== state?.is_open) isOpen.checked = latest.is_open;
    setText(saved, error ? `${sentence(error)} Restart tries again.` : files.length ? `Saved as ${files.join(", ")}.` : "");
    state = latest;
    results.update(state.results);
    for (const part of [seats, world]) part.update(state);
  }

  const help = "Pause to end or restart the game. Either one saves it first, and players keep their seats.";
  const game = card("game", "Game", html("div", { class: "buttons" }, run, end, restart, pace), html("p", { class: "note" }, help), saved);
  const invitation = card(
    "invitation",
    "Scan to take a seat",
    html("img", { src: description.join_code, alt: "The join link as a QR code" }),
    html("a", { href: description.join_link, target: "_blank" }, description.join_link),
    html("label", {}, isOpen, "Let new players join"),
  );
  const columns = [[game, invitation], [seats.element, world.element, rulesCard(description)]];
  const element = html("div", { class: "host" }, results.element, columns.map((cards) => html("div", {}, cards)));
  return { element, update, stop: world.stop };
}
