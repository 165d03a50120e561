// An agent's observation: its map, as the replay draws it, and its fields under their own descriptions.

const plainFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const plain = (value) => plainFormat.format(Math.abs(value) < 10 ? (value ?? NaN) : +value.toFixed(1));
const LONGEST_LIST = 8; // a longer field shows only its entries that are not 0, each under its index

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

function viewCard(description) {
  const { role, roles, styles, slots, slot } = description;
  // The little of a recording that map.js reads. A marker has the number of its slot, which is what is observed.
  const episode = {
    ...description,
    planner: roles.find((each) => each.first_slot === slots),
    arrays: {},
    agent(_, index) {
      const { first_slot: first } = roles.findLast((each) => each.first_slot <= index);
      return { ...styles[index], label: styles[index].initial + (index - first) };
    },
  };
  const viewer = { ...(slot < slots && episode.agent(0, slot)), label: "you", slot, role };
  const [view, key] = [html("section", { class: "card view" }), legend(episode)];
  let board;

  function update({ observation }) {
    for (const part of ["map", "idx_map"]) {
      const at = (moment, place, layer, row, col) => observation[part][layer][row][col];
      episode.arrays[`${part}.${role.name}`] = { at };
    }
    if (!board) {
      board = new Board(episode, [observation.map[0].length, observation.map[0][0].length], 770);
      view.append(filled(board.canvas, { role: "img", "aria-label": "What you see of the map" }, []));
    }
    drawObservation(board, 0, viewer);
  }
  return { element: view, legend: key, update };
}

function fieldValue(values) {
  if (values.length <= LONGEST_LIST) return [values.map(plain).join(" · ")];
  const cells = values.flatMap((value, index) => (value ? tile(`${index}`, plain(value)) : []));
  return cells.length ? [html("div", { class: "tiles" }, cells)] : ["all 0"];
}

/** `holdings` and `tax` are the fields that a player needs at a glance, and `cards` hold the others, by component. */
function fieldCards({ role, roles, slots, cutoffs }) {
  const writers = [];
  const valueOf = ({ start, stop }, tag, show = fieldValue) => {
    const element = html(tag);
    let last;
    writers.push((flat) => {
      const values = flat.slice(start, stop);
      if (last !== (last = values.join())) element.replaceChildren(...show(values));
    });
    return element;
  };
  const isSchedule = ({ name, start, stop }) => /-(curr_)?rates\b/.test(name) && stop - start === cutoffs.length;
  const ownRates = role.fields.find((field) => isSchedule(field) && field.name.endsWith("curr_rates"));
  const groups = groupBy(role.fields, ({ name, meaning }) => {
    if (name === ownRates?.name) return ".tax";
    if (/^p\d+\./.test(name)) return ".agents";
    if (name.startsWith("world-inventory-")) return meaning === "Always 0" ? ".unused" : ".holdings";
    return name.startsWith("world-") || !name.includes("-") ? "World" : name.split("-")[0];
  });
  const shortName = ({ name }) => spaced(name.slice(name.indexOf("-") + 1));
  const heading = (field) => [shortName(field), html("span", { class: "note" }, field.meaning)];
  const schedule = (rates) => [
    html("div", { class: "tiles" }, rates.map((rate, k) => tile(bracketRange(cutoffs, k), percent(rate)))),
  ];

  function componentCard([name, fields]) {
    const rows = fields.map((field) => {
      const value = valueOf(field, "dd", isSchedule(field) ? schedule : fieldValue);
      return html("div", {}, html("dt", {}, heading(field)), value);
    });
    return card("fields", spaced(name), html("dl", {}, rows));
  }

  function agentsCard(fields) {
    const agents = [...groupBy(fields, ({ name }) => parseInt(name.slice(1)))];
    const rows = agents.map(([slot, own]) => {
      const { name, first_slot: first } = roles.findLast((each) => each.first_slot <= slot);
      return html("tr", {}, html("td", {}, `${name} ${slot - first}`), own.map((field) => valueOf(field, "td")));
    });
    const columns = agents[0][1];
    const notes = columns.map((field) => html("li", {}, `${shortName(field)}: ${field.meaning}`));
    const list = table(["slot", ...columns.map(shortName)], html("tbody", {}, rows));
    return card("each", "Each agent", list, html("ul", { class: "note" }, notes));
  }

  const holdings = (groups.get(".holdings") ?? []).map((field) =>
    tile(field.name.replace("world-inventory-", ""), valueOf(field, "b")),
  );
  // Those with the fewest numbers come first, and a long order book last.
  const size = ([name, fields]) => (name === "World" ? Infinity : fields.at(-1).stop - fields[0].start);
  const components = [...groups].filter(([name]) => !name.startsWith(".")).sort((a, b) => size(a) - size(b));
  const cards = [...components.map(componentCard), groups.has(".agents") && agentsCard(groups.get(".agents"))];
  const tax = ownRates && card("tax", "Tax on each part of a period's income", valueOf(ownRates, "div", schedule));
  return { holdings, tax, cards, update: ({ observation }) => writers.forEach((write) => write(observation.flat)) };
}
