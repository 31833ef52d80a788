/**
 * Call frame optimization: turns the stores of a call's arguments into pushes, which are much shorter.
 *
 * The frame keeps its outgoing area. The stack pointer is raised over the words that are to be pushed, and so ends where it
 * was. What lies between the stores reaches the frame by smaller offsets.
 *
 *     movl $7, 8(%esp)         addl $12, %esp
 *                              pushl $7
 *     movl 40(%esp), %eax
 *     movl %eax, 4(%esp)       pushl 32(%esp)
 *     movl %esi, (%esp)        pushl %esi
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  type Instruction,
  make,
  makeAt,
  mentions,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { address, type Form, form, immediate, symbol, use } from "../../../core/machine/form.ts";
import { hasRegister, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { spellRows } from "../../../core/machine/template.ts";
import { isUnwindOp, unwindInstruction, unwindOpOf } from "../../../core/machine/unwind.ts";
import { fitsSigned } from "../../../core/support/bits.ts";
import type { IntegerForms } from "../instructions/integer.ts";
import { STACK_FORMS } from "./frame.ts";
import { EBP, ESP, GENERAL } from "./registers.ts";
import { STORE_SYMBOL } from "./symbols.ts";
import { bytesPast } from "./syntax.ts";

const WORD = 4;
/** How many instructions may lie between two stores, and between the last and its call. */
const WINDOW = 12;
const RAISE_BYTES = 3;

/** The stores of a callee's arguments. */
const PASS_REGISTER = form("movl {0}, {1}", [use(GENERAL), address(GENERAL)]);
const PASS_IMMEDIATE = form("movl {0}, {1}", [immediate, address(GENERAL)]);
const PASS_SYMBOL = form("movl ${0}, {1}", [symbol, address(GENERAL)]);

const PUSHES: ReadonlyMap<Form, Form> = new Map([
  [PASS_REGISTER, form("pushl {0}", [use(GENERAL), address(GENERAL)])],
  [PASS_IMMEDIATE, form("pushl {0}", [immediate])],
  [PASS_SYMBOL, form("pushl ${0}", [symbol])],
]);
const PUSH_MEMORY = form("pushl {0}", [address(GENERAL)], { memory: { kind: "load", bytes: WORD } });

/** Gives the stores of callees' arguments their own forms, while slots still say which those are. */
export function markArguments(code: Code, { long }: IntegerForms): Code {
  const passing = new Map([[long.store, PASS_REGISTER], [long.storeImmediate, PASS_IMMEDIATE], [
    STORE_SYMBOL,
    PASS_SYMBOL,
  ]]);
  function marked(instruction: Instruction): Instruction {
    const { operands, position } = instruction;
    const form = passing.get(instruction.form);
    const isArgument = form && operands[2] === NO_REGISTER &&
      code.slots[(operands[3] as Displacement).slot]?.kind === "outgoing";
    return isArgument ? { form, operands, position } : instruction;
  }
  return withBlocks(code, code.blocks.map((block) => withInstructions(block, block.instructions.map(marked))));
}

const shiftedForms = new WeakMap<Form, Form[]>();

/** The form with its address so many words lower. Its operands stay, since a debugger goes by them. */
function shifted(given: Form, words: number): Form {
  if (!shiftedForms.has(given)) shiftedForms.set(given, []);
  const known = shiftedForms.get(given)!;
  if (known[words] === undefined) {
    const rows = given.template.rows.map((row) =>
      row.map((part) =>
        typeof part === "string" || part.holds !== "address"
          ? part
          : { ...part, modifier: `${bytesPast(part.modifier) - WORD * words}` }
      )
    );
    const memory = given.defCount > 0 ? { kind: "load", bytes: WORD } as const : given.memory;
    known[words] = form(spellRows(rows), given.operands, { ...given, memory });
  }
  return known[words];
}

function isFromStack({ form, operands }: Instruction): boolean {
  return form.firstDisplacement >= 0 && operands[form.firstDisplacement - 2] === ESP;
}

function offsetOf({ form, operands }: Instruction): number {
  return (operands[form.firstDisplacement] as Displacement).offset;
}

/** These move the stack pointer without naming it. */
const FRAME_FORMS: ReadonlySet<Form> = new Set(Object.values(STACK_FORMS));

/** Whether the instruction can run while the stack pointer is raised over the words up to this offset. */
function mayLieBetween(instruction: Instruction, top: number): boolean {
  const { control, usesStack, isInlineAssembly, unwind } = instruction.form;
  if (control || usesStack || isInlineAssembly || unwind) return false;
  return isFromStack(instruction)
    ? offsetOf(instruction) > top
    : !mentions(instruction, ESP) && !FRAME_FORMS.has(instruction.form);
}

/** The indices of the stores that lead up to the one at `last`, which fills the lowest word; the highest word first. */
function runEndingAt(code: readonly Instruction[], last: number): number[] {
  const run = [last];
  let lowestNamed = Infinity;
  for (let at = last - 1; at >= 0 && at >= run.at(-1)! - WINDOW; at--) {
    const instruction = code[at];
    const offset = WORD * run.length;
    if (PUSHES.has(instruction.form) && offsetOf(instruction) === offset && lowestNamed > offset) run.push(at);
    else if (!mayLieBetween(instruction, offset)) break;
    else if (isFromStack(instruction)) lowestNamed = Math.min(lowestNamed, offsetOf(instruction));
  }
  return run.reverse();
}

function bytesSaved({ form, operands }: Instruction): number {
  return form === PASS_IMMEDIATE && fitsSigned(BigInt.asIntN(32, operands[0] as bigint), 8) ? 6 : 3;
}

function areFlagsDead(code: readonly Instruction[], from: number): boolean {
  for (let at = from; at < code.length; at++) {
    const { readsFlags, writesFlags } = code[at].form;
    if (readsFlags || writesFlags) return !readsFlags;
  }
  return false;
}

/** Whether nothing reads the register after the instruction at `index`, as far as the next call tells. */
function diesAt(code: readonly Instruction[], index: number, register: Register): boolean {
  for (let at = index + 1; at < code.length && at <= index + WINDOW * WORD; at++) {
    const { form: { registers, defCount, clobbers, isInlineAssembly }, operands } = code[at];
    const named = registers.findLastIndex((each) => operands[each] === register);
    if (named >= 0 || isInlineAssembly) return named >= 0 && named < defCount && !isInlineAssembly;
    if (clobbers) return hasRegister(clobbers, register);
  }
  return false;
}

class Pusher {
  /** `depth` is the frame's, if the unwinder goes by the stack pointer. */
  constructor(private readonly depth: number | undefined, private readonly forms: IntegerForms) {}

  inBlock(code: readonly Instruction[]): readonly Instruction[] {
    const out: Instruction[] = [];
    let done = 0;
    code.forEach((instruction, last) => {
      if (!PUSHES.has(instruction.form) || offsetOf(instruction) !== 0) return;
      const run = runEndingAt(code, last);
      // The lowest word's store has no displacement.
      const saved = run.reduce((sum, at) => sum + bytesSaved(code[at]), -1);
      const first = this.#isFolded(code, run[0]) ? run[0] - 1 : run[0];
      if (saved + (first < run[0] ? 1 : 0) <= RAISE_BYTES || first < done || !areFlagsDead(code, first)) return;
      for (; done < first; done++) out.push(code[done]);
      this.#convert(code, first, run, out);
      done = last + 1;
    });
    return done === 0 ? code : out.concat(code.slice(done));
  }

  /** Whether the store at `index` only passes on what the instruction before it has loaded. */
  #isFolded(code: readonly Instruction[], index: number): boolean {
    const { long, moves } = this.forms;
    const load = code[index - 1];
    const { form, operands: [register] } = code[index];
    return form === PASS_REGISTER && (load?.form === long.load || load?.form === moves.load) &&
      load.operands[0] === register && (!isFromStack(load) || offsetOf(load) > offsetOf(code[index])) &&
      diesAt(code, index, register as Register);
  }

  #convert(code: readonly Instruction[], first: number, run: readonly number[], out: Instruction[]): void {
    let raised = run.length;
    const tell = (): void => {
      if (this.depth !== undefined) {
        out.push(unwindInstruction({ kind: "cfaOffset", offset: this.depth - WORD * raised }));
      }
    };
    const reaching = (instruction: Instruction): Instruction =>
      isFromStack(instruction) ? { ...instruction, form: shifted(instruction.form, raised) } : instruction;
    out.push(make(STACK_FORMS.shrink, BigInt(WORD * raised)));
    tell();
    for (let at = first; raised > 0; at++) {
      const next = run[run.length - raised];
      const { form, operands, position } = code[at];
      if (at === next) {
        out.push(makeAt(position, PUSHES.get(form)!, ...operands.slice(0, PUSHES.get(form)!.operands.length)));
      } else if (at + 1 === next && this.#isFolded(code, next)) {
        at = next;
        out.push(reaching(makeAt(code[next].position, PUSH_MEMORY, ...operands.slice(1))));
      } else out.push(reaching(code[at]));
      if (at < next) continue;
      raised--;
      tell();
    }
  }
}

/** Requires: the blocks are placed, so that nothing will cut a run of pushes in two. */
export function pushArguments(code: Code, forms: IntegerForms): Code {
  let depth = 0;
  let hasFramePointer = false;
  for (const { instructions } of code.blocks) {
    for (const instruction of instructions) {
      // In a realigned frame, a debugger finds variables from the stack pointer.
      if (instruction.form === STACK_FORMS.align) return code;
      const op = isUnwindOp(instruction) ? unwindOpOf(instruction) : undefined;
      if (op?.kind === "cfa" || op?.kind === "cfaOffset") depth = Math.max(depth, op.offset);
      if (op?.kind === "cfa" && op.register === EBP) hasFramePointer = true;
    }
  }
  const pusher = new Pusher(hasFramePointer ? undefined : depth, forms);
  return withBlocks(code, code.blocks.map((block) => withInstructions(block, pusher.inBlock(block.instructions))));
}
