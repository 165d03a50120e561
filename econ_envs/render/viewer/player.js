// The clock and the controls, which all episodes share. A panel is an element and `update(moment, state)`.

const byId = (id) => document.getElementById(id);
const MOST_TICKS = 200;
const ADDRESS_PAUSE = 350; // milliseconds, as browsers refuse to rewrite an address more often

/** Whether a key means something to the control that has the focus. */
function isTaken({ target, key }) {
  const moves = /^(Arrow|Home|End)/.test(key);
  if (target.matches("select")) return key !== "Escape";
  if (target.matches("input")) return moves;
  return target.matches(".scroll") ? moves || key === " " : target.matches("button") && key === " ";
}

class Player {
  constructor(episodes) {
    this.episodes = episodes;
    this.first = Math.min(...episodes.map((episode) => episode.first));
    this.last = Math.max(...episodes.map((episode) => episode.last));
    this.taxDays = ascending(episodes.flatMap((episode) => episode.taxDays));
    this.state = { step: this.first, chosen: null, figure: "wealth", playing: false };
    this.panels = [];
    const main = document.querySelector("main");
    main.className = episodes.length > 1 ? "pair" : "";
    main.replaceChildren(...episodes.map((episode) => this.layOut(episode)));
    this.connectControls();
    this.followAddress();
  }

  layOut(episode) {
    const add = (make, ...more) => {
      const { element, update } = make(episode, this, ...more);
      this.panels.push((state) => update(episode.momentAt(state.step), state));
      return element;
    };
    const { cutoffs, regions, map_shape: shape } = episode;
    const schedules = regions ? range(regions).map((region) => [region]) : [[]];
    const cards = [
      cutoffs.length > 0 && schedules.map((region) => add(schedulePanel, ...region)),
      (cutoffs.length > 0 || episode.taxDays.length > 0) && add(taxDayPanel),
      [metricsPanel, fortunesPanel, lorenzPanel].map((make) => add(make)),
      episode.usedAccounts().length > 0 && add(ledgerPanel),
      [bookPanel, pricesPanel].flatMap((make) => episode.market.map((_, good) => add(make, good))),
    ];
    const above = [titlePanel, highlightsPanel, shape ? mapPanel : skillPanel, agentsPanel, sightPanel];
    const isWide = shape && shape[1] > 2.5 * shape[0];
    const parts = [...above.map((make) => add(make)), html("div", { class: "cards" }, ...cards)];
    return html("article", { class: isWide ? "episode wide" : "episode" }, parts);
  }

  set(changes) {
    const { step, playing } = Object.assign(this.state, changes);
    byId("scrubber").value = step;
    setText(byId("clock"), `step ${step} of ${this.last}`);
    setText(byId("play"), playing ? "Pause" : "Play");
    for (const update of this.panels) update(this.state);
    this.writeAddress();
  }

  seek(step) {
    this.set({ step: clamp(step, this.first, this.last), playing: false });
  }

  seekTaxDay(direction) {
    const { step } = this.state;
    this.seek(
      direction > 0
        ? (this.taxDays.find((day) => day > step) ?? step)
        : (this.taxDays.findLast((day) => day < step) ?? this.first),
    );
  }

  /** Choosing the chosen one again chooses nobody. */
  choose(name) {
    this.set({ chosen: name && name !== this.state.chosen ? name : null });
    document.querySelector(".sight").scrollIntoView({ block: "nearest" });
  }

  chooseNext() {
    const present = this.episodes.flatMap((episode) => episode.agents(episode.momentAt(this.state.step)));
    const names = [...new Set(present.map((agent) => agent.name))];
    this.choose(names[names.indexOf(this.state.chosen) + 1]);
  }

  toggle() {
    const { step, playing } = this.state;
    this.set({ playing: !playing, step: !playing && step === this.last ? this.first : step });
    let [position, before] = [this.state.step, null];
    const advance = (now) => {
      if (!this.state.playing) return;
      position += (Math.min(now - (before ?? now), 250) / 1000) * byId("speed").value; // a hidden tab waits
      before = now;
      const reached = Math.min(this.last, Math.floor(position));
      if (reached !== this.state.step || reached === this.last)
        this.set({ step: reached, playing: reached < this.last });
      this.request = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(advance);
  }

  switchTheme() {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  }

  connectControls() {
    const [speed, move] = [byId("speed"), (steps) => this.seek(this.state.step + steps)];
    const changeSpeed = (by) => (speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1));
    filled(
      byId("scrubber"),
      { min: this.first, max: this.last, input: (event) => this.seek(+event.target.value) },
      [],
    );
    byId("play").onclick = () => this.toggle();
    byId("theme").onclick = () => this.switchTheme();
    byId("back").onclick = () => move(-1);
    byId("forward").onclick = () => move(1);
    const place = linear([this.first, this.last], 0, 100);
    if (this.taxDays.length <= MOST_TICKS)
      byId("ticks").append(...this.taxDays.map((day) => html("span", { style: `left: ${place(day)}%` })));
    const keys = {
      " ": () => this.toggle(),
      ArrowLeft: (event) => move(event.shiftKey ? -10 : -1),
      ArrowRight: (event) => move(event.shiftKey ? 10 : 1),
      Home: () => this.seek(this.first),
      End: () => this.seek(this.last),
      "[": () => this.seekTaxDay(-1),
      "]": () => this.seekTaxDay(1),
      "-": () => changeSpeed(-1),
      "+": () => changeSpeed(1),
      "=": () => changeSpeed(1),
      n: () => this.chooseNext(),
      Escape: () => this.choose(null),
    };
    addEventListener("keydown", (event) => {
      const needsAlt = event.altKey && "[]".includes(event.key); // on some keyboards
      const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !needsAlt;
      if (isShortcut || isTaken(event) || !Object.hasOwn(keys, event.key)) return;
      event.preventDefault();
      keys[event.key](event);
    });
    addEventListener("hashchange", () => this.followAddress());
  }

  // The address keeps the step and the agent, so that a reload or a link comes back to them.
  followAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    this.state.chosen = given.get("agent");
    this.seek(parseInt(given.get("step")) || this.first);
  }

  /** At once, or as soon as the pause since the last time is over. */
  writeAddress() {
    const { step, chosen } = this.state;
    const hash = `#${new URLSearchParams(chosen ? { step, agent: chosen } : { step })}`;
    if (this.isPausing || hash === location.hash || window !== top) return;
    history.replaceState(null, "", hash);
    this.isPausing = true;
    setTimeout(() => {
      this.isPausing = false;
      if (location.hash === hash) this.writeAddress(); // Otherwise the reader has changed it.
    }, ADDRESS_PAUSE);
  }
}

const packed = [...document.querySelectorAll('script[type="application/gzip"]')];
new Player(await Promise.all(packed.map((script) => Episode.unpack(script.textContent))));
