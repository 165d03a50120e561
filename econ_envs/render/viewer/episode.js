// One recording, unpacked. A moment is a row of its arrays; a step is the world's own time.

const TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
};
const PUBLIC = ["tax", "transfer"]; // the kinds of account between agents and the government
const PLANNER = { color: "#ffffff", ink: "#000000" };

const sum = (values) => values.reduce((total, value) => total + value, 0);
const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);

class Tensor {
  constructor(values, shape) {
    Object.assign(this, { values, shape });
  }

  /** A number, or the values that begin with these indices. */
  at(...indices) {
    let [start, size] = [0, this.values.length];
    indices.forEach((index, axis) => (start += index * (size /= this.shape[axis])));
    return indices.length === this.shape.length
      ? this.values[start]
      : this.values.subarray(start, start + size);
  }

  rows() {
    return range(this.shape[0]).map((row) => this.at(row));
  }
}

class Episode {
  static async unpack(text) {
    const characters = atob(text);
    const packed = new Blob([new Uint8Array(characters.length).map((_, k) => characters.charCodeAt(k))]);
    const buffer = await new Response(
      packed.stream().pipeThrough(new DecompressionStream("gzip")),
    ).arrayBuffer();
    let start = new Uint8Array(buffer).indexOf(10) + 1;
    const header = JSON.parse(new TextDecoder().decode(buffer.slice(0, start)));
    const arrays = {};
    for (const [name, type, shape, differenced] of header.arrays) {
      const size = shape.reduce((product, side) => product * side);
      const values = new TYPES[type](buffer.slice(start, (start += size * TYPES[type].BYTES_PER_ELEMENT)));
      if (differenced) for (let row = size / shape[0], k = row; k < size; k++) values[k] += values[k - row];
      arrays[name] = new Tensor(values, shape);
    }
    return new Episode(header, arrays);
  }

  constructor(header, arrays) {
    Object.assign(this, header, { arrays });
    this.moments = arrays.step.shape[0];
    this.first = arrays.step.at(0);
    this.last = this.first + this.moments - 1;
    this.planner = this.roles.find((role) => role.first_slot === this.slots);
    this.plannerSlots = range(this.planner?.slots ?? 0).map((k) => this.slots + k);
    this.trades = arrays.trades
      .rows()
      .map(([step, good, buyer, seller, , , price]) => ({ step, good, buyer, seller, price }));
    this.assessed = new Map(); // step -> slot -> the income tax's own record
    for (const [step, slot, income, , paid, transfer] of arrays.tax_days.rows()) {
      if (!this.assessed.has(step)) this.assessed.set(step, new Map());
      this.assessed.get(step).set(slot, { income, paid, transfer });
    }
    const booked = arrays.ledger ? range(this.moments).filter((moment) => this.isTaxed(moment)) : [];
    this.taxDays = ascending([...this.assessed.keys(), ...booked.map((moment) => this.first + moment)]);
  }

  /** Whether the step that led to this moment booked a tax or a transfer. */
  isTaxed(moment) {
    if (moment === 0) return false;
    const { ledger, serial } = this.arrays;
    const [before, after, count] = [ledger.at(moment - 1), ledger.at(moment), this.accounts.length];
    const stayed = (slot) => serial.at(moment, slot) === serial.at(moment - 1, slot);
    return after.some(
      (total, k) =>
        total !== before[k] && PUBLIC.includes(this.accounts[k % count][1]) && stayed(Math.floor(k / count)),
    );
  }

  /** An agent's flow in each account after one moment, up to another. */
  flows({ slot, name }, from, to) {
    const { ledger } = this.arrays;
    const wasHere = this.agent(from, slot)?.name === name;
    return Array.from(ledger.at(to, slot), (total, k) => total - (wasHere ? ledger.at(from, slot, k) : 0));
  }

  sumOf(flows, ...kinds) {
    return sum(flows.filter((_, k) => kinds.includes(this.accounts[k][1])));
  }

  /** Those through which any coin went, apart from what leavers took away. */
  usedAccounts() {
    const used = new Set();
    this.arrays.ledger?.values.forEach((amount, k) => amount && used.add(k % this.accounts.length));
    return this.accounts
      .map(([name, kind], index) => ({ name, kind, index }))
      .filter(({ name, index }) => used.has(index) && name !== "departures");
  }

  /** Before its first step and after its last, an episode stands still. */
  momentAt(step) {
    return clamp(step, this.first, this.last) - this.first;
  }

  roleAt(slot) {
    return this.roles.find((role) => slot < role.first_slot + role.slots);
  }

  /** Whoever is in a slot, or null. The planners' slots come last. */
  agent(moment, slot) {
    const role = this.roleAt(slot);
    if (slot >= this.slots) {
      const k = slot - this.slots;
      return role ? { ...PLANNER, name: `planner_${k}`, label: this.regions ? `P${k}` : "P", slot, role } : null;
    }
    const [serial, style] = [this.arrays.serial.at(moment, slot), this.styles[slot]];
    return serial < 0
      ? null
      : { ...style, slot, role, name: `${role.name}_${serial}`, label: style.initial + serial };
  }

  mobileAgents(moment) {
    return range(this.slots)
      .map((slot) => this.agent(moment, slot))
      .filter(Boolean);
  }

  agents(moment) {
    return [...this.mobileAgents(moment), ...this.plannerSlots.map((slot) => this.agent(moment, slot))];
  }

  find(moment, name) {
    return name && this.agents(moment).find((agent) => agent.name === name);
  }

  figure(moment, slot, name) {
    return this.arrays.agent_metrics.at(moment, slot, this.agent_metrics.indexOf(name));
  }

  metric(moment, name) {
    return this.metrics.includes(name) ? this.arrays.metrics.at(moment, this.metrics.indexOf(name)) : NaN;
  }

  /** The people that an agent stands for. */
  weight(moment, slot) {
    return this.agent_metrics.includes("weight") ? this.figure(moment, slot, "weight") : 1;
  }

  /** An agent's row of one of its role's arrays, if the recording has that. */
  own(part, moment, { slot, role }) {
    return this.arrays[`${part}.${role.name}`]?.at(moment, slot - role.first_slot);
  }
}
