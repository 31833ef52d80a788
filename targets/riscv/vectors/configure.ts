/**
 * Inserts `vsetvli`, by a forward dataflow analysis of `vtype` and `vl`.
 *
 * A block starts with what all its predecessors agree on. Where an instruction needs more than is known, a `vsetvli` goes
 * before it, chosen to serve as many of the following ones as it can. A call or inline assembly leaves nothing known. What
 * a block starts with only ever shrinks, so the analysis ends.
 *
 * Requires: registers are final, and t6 holds nothing before a vector instruction that needs a setting.
 *
 * @module
 */

import {
  bankOf,
  type Code,
  def,
  type Form,
  form,
  type Instruction,
  type MachineBlock,
  makeAt,
  type Register,
  use,
  withBlocks,
  withInstructions,
} from "../../kit/mod.ts";
import { RV64 } from "../registers.ts";
import { lengthRegisterOf, type Needs, traitsOf } from "./traits.ts";

/** What is known or needed. A length that is `given` is that in `register`. */
interface Setting extends Needs {
  readonly register?: Register;
}

/** `undefined` if `vtype` may not even be valid. */
type State = Setting | undefined;

const FIELDS = ["bits", "ratio", "length", "register", "keepsTail", "keepsInactive"] as const;
const MOST_IMMEDIATE = 31;
const LARGEST_GROUP = 8;

function meet(a: State, b: State): State {
  if (!a || !b) return undefined;
  const common = Object.fromEntries(FIELDS.map((field) => [field, a[field] === b[field] ? a[field] : undefined]));
  return a.register === b.register ? common : { ...common, length: undefined };
}

function isSame(a: State, b: State): boolean {
  return a === b || a !== undefined && b !== undefined && FIELDS.every((field) => a[field] === b[field]);
}

function isNonzero({ length }: Setting): boolean {
  return length !== undefined && length !== "given" && length !== 0;
}

function satisfies(state: State, needed: Setting): boolean {
  if (state === undefined) return false;
  const holds = (field: typeof FIELDS[number]): boolean =>
    needed[field] === undefined || needed[field] === state[field] ||
    field === "length" && needed.length === "some" && isNonzero(state);
  return FIELDS.every(holds);
}

/** The setting that serves both, if there is one. */
function joined(a: Setting, b: Setting): Setting | undefined {
  const both: Setting = Object.fromEntries(FIELDS.map((field) => [field, a[field] ?? b[field]]));
  const merged = a.length === "some" ? { ...both, length: b.length ?? a.length } : both;
  const isValid = (merged.bits ?? 0) <= LARGEST_GROUP * (merged.ratio ?? Infinity);
  return isValid && satisfies(merged, a) && satisfies(merged, b) ? merged : undefined;
}

const IDLE = new Map<Form, Form>();

/** A copy between groups of two sizes is no copy to the allocator, but may find its value in place. It then takes no bytes. */
function unlessIdle(instruction: Instruction): Instruction {
  const { form: copy, operands, position } = instruction;
  const start = traitsOf(copy)?.copiesFrom;
  if (start === undefined || (operands[0] as Register) % 32 !== (operands[1] as Register) % 32 + start) {
    return instruction;
  }
  if (!IDLE.has(copy)) IDLE.set(copy, form("", copy.operands));
  return makeAt(position, IDLE.get(copy)!, ...operands);
}

function neededBy(instruction: Instruction): Setting | undefined {
  const needs = traitsOf(instruction.form)?.needs;
  return needs?.length === "given" ? { ...needs, register: lengthRegisterOf(instruction) } : needs;
}

function forgetsAll({ form }: Instruction): boolean {
  return form.control === "call" || form.isInlineAssembly === true;
}

/** The integer registers that it writes, each as a bit. */
function writtenBy({ form, operands }: Instruction): number {
  const defs = form.registers.slice(0, form.defCount).map((index) => operands[index] as Register);
  return defs.reduce((all, each) => bankOf(each) === 0 ? all | 1 << each : all, form.clobbers?.[0] ?? 0);
}

function isIn(register: Register | undefined, registers: number): boolean {
  return register !== undefined && (registers >>> register & 1) === 1;
}

/** Extends a setting to serve the instructions from `start` on, and says where it stops doing so. */
function lookAhead(first: Setting, instructions: readonly Instruction[], start: number): [Setting, end: number] {
  let setting = first;
  let written = 0;
  let at = start;
  for (; at < instructions.length; at++) {
    const next = instructions[at];
    if (forgetsAll(next) || traitsOf(next.form)?.setsLength) break;
    const needed = neededBy(next);
    const both = needed ? joined(setting, needed) : setting;
    if (!both || isIn(needed?.register, written)) break;
    setting = both;
    written |= writtenBy(next);
  }
  return [setting, at];
}

/** Chooses what nothing has asked for, keeping the length if it can. */
function completed(setting: Setting, state: State): Setting {
  const keeps = setting.ratio === undefined && state?.ratio !== undefined &&
    joined(setting, { ratio: state.ratio, length: state.length, register: state.register });
  const { bits = 8, ratio = bits, length = 1, register, keepsTail, keepsInactive } = keeps || setting;
  return { bits, ratio, length: length === "some" ? 1 : length, register, keepsTail, keepsInactive };
}

const forms = new Map<string, Form>();

function setter(start: string, specs: Parameters<typeof form>[1], setting: Setting): Form {
  const size = setting.bits! / setting.ratio!;
  const group = size < 1 ? `mf${1 / size}` : `m${size}`;
  const policies = `${setting.keepsTail ? "tu" : "ta"}, ${setting.keepsInactive ? "mu" : "ma"}`;
  const text = `${start}, e${setting.bits}, ${group}, ${policies}`;
  if (!forms.has(text)) forms.set(text, form(text, specs));
  return forms.get(text)!;
}

function change(from: State, to: Setting, { position }: Instruction): Instruction {
  const { ratio, length, register } = to;
  const bare = (start: string): Instruction => makeAt(position, setter(start, [], to));
  if (satisfies(from, { ratio, length, register })) return bare("vsetvli zero, zero");
  if (length === "given") return makeAt(position, setter("vsetvli zero, {0}", [use(RV64.general)], to), register!);
  if (length === "all") return bare("vsetvli t6, zero");
  return bare((length as number) > MOST_IMMEDIATE ? `li t6, ${length}\nvsetvli zero, t6` : `vsetivli zero, ${length}`);
}

/** The block's instructions with their settings, and what it leaves. */
function walk(instructions: readonly Instruction[], entering: State): [Instruction[], State] {
  const done: Instruction[] = [];
  let state = entering;
  for (const [at, instruction] of instructions.entries()) {
    const needed = neededBy(instruction);
    if (traitsOf(instruction.form)?.setsLength) {
      const [result, asked] = instruction.operands as Register[];
      const own: Setting = { ratio: needed!.ratio, length: "given", register: result };
      state = completed(lookAhead(own, instructions, at + 1)[0], undefined);
      const made = setter("vsetvli {0}, {1}", [def(RV64.general), use(RV64.general)], state);
      done.push(makeAt(instruction.position, made, result, asked));
      continue;
    }
    if (needed && !satisfies(state, needed)) {
      const next = completed(lookAhead(needed, instructions, at)[0], state);
      done.push(change(state, next, instruction));
      state = next;
    }
    done.push(instruction);
    if (forgetsAll(instruction)) state = undefined;
    else if (state && isIn(state.register, writtenBy(instruction))) {
      state = { ...state, length: undefined, register: undefined };
    }
  }
  return [done, state];
}

/** For a loop of one block: the setting that serves all of it, and can be made before it. */
function invariantIn({ instructions, edges }: MachineBlock, index: number): Setting | undefined {
  if (!edges.some(({ target }) => target === index) || !instructions.some(neededBy)) return undefined;
  const [setting, end] = lookAhead({}, instructions, 0);
  return end === instructions.length && setting.register === undefined ? completed(setting, undefined) : undefined;
}

/** Like `walk`, but a block that enters such a loop ends by making its setting. */
function walkBlock(
  { instructions, edges }: MachineBlock,
  entering: State,
  invariants: readonly State[],
): [Instruction[], State] {
  const [done, state] = walk(instructions, entering);
  const wanted = edges.map(({ target }) => invariants[target]).find((each) => each !== undefined);
  const last = done.at(-1);
  const isPlain = edges.length === 1 && !last?.form.control || last?.form.control === "branch";
  if (!wanted || !last || !isPlain || last.form.isInlineAssembly || satisfies(state, wanted)) return [done, state];
  done.splice(last.form.control ? -1 : done.length, 0, change(state, wanted, last));
  return [done, wanted];
}

export function configureVectors(code: Code): Code {
  if (!code.blocks.some(({ instructions }) => instructions.some(({ form }) => traitsOf(form)))) return code;
  const blocks = code.blocks.map((block) => withInstructions(block, block.instructions.map(unlessIdle)));
  const invariants = blocks.map(invariantIn);
  const entering = new Map<number, State>([[0, undefined]]);
  const finished = blocks.slice();
  const pending = new Set([0]);
  for (const index of pending) {
    pending.delete(index);
    const [instructions, leaving] = walkBlock(blocks[index], entering.get(index), invariants);
    finished[index] = withInstructions(blocks[index], instructions);
    for (const { kind, target } of blocks[index].edges) {
      const arriving = kind === "unwind" ? undefined : leaving;
      const merged = entering.has(target) ? meet(entering.get(target), arriving) : arriving;
      if (entering.has(target) && isSame(merged, entering.get(target))) continue;
      entering.set(target, merged);
      pending.add(target);
    }
  }
  return withBlocks(code, finished);
}
