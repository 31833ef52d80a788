/**
 * Moves values into d16 to d31, where the lower registers would run short.
 *
 * A bank has 32 units, which s0 to s31 use up, so the upper registers are a bank of their own. The allocator keeps each
 * value in one bank, but nearly every instruction takes either. So the choice is made first, by linear scan over _webs_:
 * the values that ties, copies and edges join, between which the allocator may add moves. A web goes up if there is room
 * for it, unless it has a fixed register, is named by its singles, or outlives a call.
 *
 * Live ranges are only estimated, as intervals in the order of the blocks. A poor estimate costs a spill and no more.
 *
 * Requires: the code is in SSA form.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  makeAt,
  type VirtualRegister,
  withBlocks,
  withExits,
} from "../../../core/machine/code.ts";
import { type Form, form, type RegisterOperand } from "../../../core/machine/form.ts";
import {
  bankOf,
  FIRST_VIRTUAL,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { DOUBLE, floatMovesFor, QUAD, SINGLE, UPPER_DOUBLE, UPPER_QUAD } from "../registers.ts";
import { derivedFrom, isBarrier } from "./fold_parts.ts";
import { classAt, traitsOf } from "./parts.ts";

const UPPER = new Map([[DOUBLE, UPPER_DOUBLE], [QUAD, UPPER_QUAD]]);

/** The units of d0 to d7, which cost nothing to use. */
const FREE_UNITS = 16;
const UPPER_UNITS = 32;

interface Interval {
  start: number;
  end: number;
  readonly units: number;
}

interface Value extends Interval {
  /** Another in its web, for union-find. */
  parent: Value | undefined;
  staysLow: boolean;
}

function rootOf(value: Value): Value {
  let root = value;
  while (root.parent) {
    root.parent = root.parent.parent ?? root.parent;
    root = root.parent;
  }
  return root;
}

function mayBeUpper(form: Form, at: number): boolean {
  const { class: own, fixed, modifier } = form.operands[at] as RegisterOperand;
  const { writesParts, staysLow } = traitsOf(form);
  const namesSingles = modifier.startsWith("s") || writesParts !== undefined && classAt(form, -1) === SINGLE;
  return UPPER.has(own) && fixed === NO_REGISTER && !namesSingles && !staysLow && !isBarrier(form);
}

/** For each block, the points at which the loops around it start and end. */
function loopsAround(blocks: readonly MachineBlock[], starts: readonly number[]): [number, number][][] {
  const lastBlocks = new Map<number, number>();
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => target <= index && lastBlocks.set(target, index)));
  const loops = blocks.map((): [number, number][] => []);
  for (const [header, last] of lastBlocks) {
    for (let index = header; index <= last; index++) loops[index].push([starts[header], starts[last + 1]]);
  }
  return loops;
}

/** The doubles and quads, by virtual register, and for each point how many calls lie before it. */
function survey({ blocks, virtuals }: Code): { values: Map<Register, Value>; callsBefore: number[] } {
  const values = new Map<Register, Value>();
  const callsBefore: number[] = [];
  const starts = [0];
  for (const { instructions } of blocks) starts.push(starts.at(-1)! + instructions.length + 2);
  const loops = loopsAround(blocks, starts);
  let calls = 0;
  let block = 0;

  function meet(register: Register, point: number): Value | undefined {
    const own = virtuals[register - FIRST_VIRTUAL]?.class;
    if (!UPPER.has(own)) return undefined;
    if (!values.has(register)) {
      values.set(register, {
        start: point,
        end: point + 1,
        units: widthOfClass(own),
        parent: undefined,
        staysLow: false,
      });
    }
    const value = values.get(register)!;
    value.end = Math.max(value.end, point);
    for (const [start, end] of loops[block]) if (start > value.start) value.end = Math.max(value.end, end - 1);
    return value;
  }

  const joins: [Register, Register][] = [];
  for (; block < blocks.length; block++) {
    const { parameters, instructions, edges } = blocks[block];
    for (const parameter of parameters) meet(parameter, callsBefore.length);
    callsBefore.push(calls);
    for (const { form, operands } of instructions) {
      const registers = operands as readonly Register[];
      for (const at of form.registers) {
        const { tiedTo } = form.operands[at] as RegisterOperand;
        if (tiedTo >= 0 && isConstant(registers[at], virtuals)) continue;
        if (tiedTo >= 0) joins.push([registers[tiedTo], registers[at]]);
        const value = meet(registers[at], callsBefore.length);
        if (value && !mayBeUpper(form, at)) value.staysLow = true;
      }
      if (form.isCopy) joins.push([registers[0], registers[1]]);
      callsBefore.push(calls);
      if (form.control === "call") calls++;
    }
    for (const { target, arguments: passed } of edges) {
      passed.forEach((register, i) => {
        if (!isConstant(register, virtuals) && meet(register, callsBefore.length)) {
          joins.push([blocks[target].parameters[i], register]);
        }
      });
    }
    callsBefore.push(calls);
  }
  for (const pair of joins) {
    const [first, second] = pair.map((register) => values.get(register)).map((value) => value && rootOf(value));
    if (first && second && first !== second) second.parent = first;
  }
  return { values, callsBefore };
}

/** The allocator makes one afresh where a tie or an edge wants it, so it joins no web there. */
function isConstant(register: Register, virtuals: readonly VirtualRegister[]): boolean {
  return virtuals[register - FIRST_VIRTUAL]?.remat !== undefined;
}

/** The most units that are taken at once. */
function peakOf(intervals: readonly Interval[]): number {
  const changes = intervals.flatMap(({ start, end, units }) => [[start, units], [end, -units]]);
  let taken = 0;
  return changes.sort((a, b) => a[0] - b[0] || a[1] - b[1]).reduce(
    (peak, [, units]) => Math.max(peak, taken += units),
    0,
  );
}

/** The values that go up. */
function scan(values: readonly Value[], callsBefore: readonly number[]): Set<Value> {
  const isLow = ({ start, end, staysLow }: Value): boolean => staysLow || callsBefore[end] > callsBefore[start + 1];
  const chosen = new Set<Value>();
  let active: Interval[] = [];
  // Values were met in the order of their starts, so webs come in that order too.
  for (const web of groupBy(values, rootOf).values()) {
    if (web.some(isLow)) continue;
    const { start } = web[0];
    const span = { start, end: web.reduce((last, { end }) => Math.max(last, end), 0), units: peakOf(web) };
    active = active.filter(({ end }) => end > start);
    if (active.reduce((sum, { units }) => sum + units, span.units) > UPPER_UNITS) continue;
    active.push(span);
    for (const value of web) chosen.add(value);
  }
  return chosen;
}

/** The form with these operands in the upper bank. */
function raised(old: Form, places: readonly number[]): Form {
  if (old.isCopy) return floatMovesFor(UPPER.get(classAt(old, 0))!).copy;
  return derivedFrom(old, `upper ${places}`, () => {
    const specs = old.operands.map((spec, at) =>
      places.includes(at) ? { ...spec, class: UPPER.get(classAt(old, at))! } : spec
    );
    return form(old.template, specs, { ...old, commutes: undefined });
  });
}

const LOWER = new Map([...UPPER].map(([lower, upper]) => [upper, lower]));

/** For an instruction that was made after allocation: gives each operand the class of the bank that it is in. */
export function inOwnBanks(instruction: Instruction): Instruction {
  const { form: old, operands } = instruction;
  const places = old.registers.filter((at) => bankOf(operands[at] as Register) !== classAt(old, at).bank);
  if (places.length === 0) return instruction;
  const other = (at: number): RegisterClass => UPPER.get(classAt(old, at)) ?? LOWER.get(classAt(old, at))!;
  const made = derivedFrom(old, `other ${places}`, () => {
    const specs = old.operands.map((spec, at) => places.includes(at) ? { ...spec, class: other(at) } : spec);
    return form(old.template, specs, old);
  });
  return { ...instruction, form: made };
}

function raise(code: Code, isChosen: (register: Register) => boolean): Code {
  const inBank = ({ class: own, remat }: VirtualRegister, isUpper: boolean): VirtualRegister =>
    !isUpper ? { class: own, remat } : {
      class: UPPER.get(own)!,
      remat: remat && makeAt(remat.position, raised(remat.form, [0]), ...remat.operands),
    };
  const virtuals = code.virtuals.map((each, index) => isChosen(FIRST_VIRTUAL + index) ? inBank(each, true) : each);

  /** The register, or a twin of that constant in the bank of `partner`. */
  function beside(register: Register, partner: Register): Register {
    if (register === NO_REGISTER || isChosen(register) === isChosen(partner)) return register;
    return FIRST_VIRTUAL + virtuals.push(inBank(code.virtuals[register - FIRST_VIRTUAL], isChosen(partner))) - 1;
  }

  function rewrite(instruction: Instruction): Instruction {
    const { form, position } = instruction;
    const operands = instruction.operands.slice() as Register[];
    for (const at of form.registers) {
      const { tiedTo } = form.operands[at] as RegisterOperand;
      if (tiedTo >= 0) operands[at] = beside(operands[at], operands[tiedTo]);
    }
    const places = form.registers.filter((at) =>
      UPPER.has(classAt(form, at)) && virtuals[operands[at] - FIRST_VIRTUAL]?.class.bank === UPPER_QUAD.bank
    );
    return makeAt(position, places.length > 0 ? raised(form, places) : form, ...operands);
  }

  const blocks = code.blocks.map((block) =>
    withExits(
      block,
      block.instructions.map(rewrite),
      block.edges.map(({ kind, target, arguments: passed, probability }) => ({
        kind,
        target,
        arguments: passed.map((register, i) => beside(register, code.blocks[target].parameters[i])),
        probability,
      })),
    )
  );
  return withBlocks(code, blocks, virtuals);
}

function unitsOf(own: RegisterClass): number {
  return own === DOUBLE || own === QUAD ? widthOfClass(own) : 0;
}

export function chooseBanks(code: Code): Code {
  if (code.virtuals.reduce((sum, each) => sum + unitsOf(each.class), 0) <= FREE_UNITS) return code;
  const { values, callsBefore } = survey(code);
  const all = [...values.values()];
  const chosen = peakOf(all) > FREE_UNITS ? scan(all, callsBefore) : new Set();
  return chosen.size === 0 ? code : raise(code, (register) => chosen.has(values.get(register)));
}
