/**
 * Gives position-independent code its `$gp`.
 *
 * Until the frame is laid out, instructions read `$gp` as if it never changed, so that a load from the GOT can be
 * rematerialized anywhere. In truth a function must compute it from its own address, which is in `$t9`, and any call may
 * overwrite it. A backward liveness analysis says where it is wanted:
 *
 *     lui, addiu, addu $gp         if it is read before the first call, or is ever reloaded
 *     sw $gp, home                 if it is ever reloaded
 *     lw $t9, %call16(f)($gp)
 *     jalr $t9
 *     lw $gp, home                 if it is read before the next call; landing pads do the same
 *
 * Ensures: `$gp` and a callee's `$t9` are operands like any others, so that delay slots can be filled around them.
 *
 * @module
 */

import {
  type Code,
  def,
  type Displacement,
  type Form,
  form,
  type Instruction,
  type MachineBlock,
  make,
  makeAt,
  type Moves,
  offsetFrom,
  type Register,
  use,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { ADDU, ownTraitsOf, transfer } from "./forms.ts";
import { addOffset, GLOBAL_POINTER_HOME, lowPartOf } from "./frame.ts";
import { loadCallee } from "./patterns/symbols.ts";
import { CALLEE, GENERAL, GLOBAL_POINTER, SCRATCH } from "./registers.ts";

/** The linker makes this the distance from the first of the two to `$gp`, so that must start the function. */
export const DISTANCE_TO_GOT: Form = form("lui {0}, %hi(_gp_disp)\naddiu {0}, {0}, %lo(_gp_disp)", [def(GENERAL)]);

function reads({ form }: Instruction): boolean {
  const { readsGlobalPointer, callee } = ownTraitsOf(form);
  return readsGlobalPointer === true || callee !== undefined;
}

const isCall = ({ form }: Instruction): boolean => form.control === "call";

/** By block: whether `$gp` is read on some path from its start, before any call. */
function findLive(blocks: readonly MachineBlock[]): boolean[] {
  const firsts = blocks.map(({ instructions }) => instructions.find((each) => reads(each) || isCall(each)));
  const live = firsts.map((first) => first !== undefined && reads(first));
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => predecessors[target].push(index)));
  const pending = live.flatMap((isLive, index) => isLive ? [index] : []);
  for (const index of pending) {
    for (const predecessor of predecessors[index]) {
      if (live[predecessor] || firsts[predecessor]) continue;
      live[predecessor] = true;
      pending.push(predecessor);
    }
  }
  return live;
}

const explicitForms = new WeakMap<Form, Form>();

/** The same instruction, with the register that it reads as one more operand. */
function withOperand({ form: old, operands, position }: Instruction, register: Register): Instruction {
  if (!explicitForms.has(old)) {
    const specs = [...old.operands, use(GENERAL)];
    const jump = `${old.isTailCall ? "jr" : "jalr"} {${old.operands.length}}`;
    explicitForms.set(old, register === CALLEE ? transfer(jump, specs, old) : form(old.template, specs, old));
  }
  return makeAt(position, explicitForms.get(old)!, ...operands, register);
}

/** Adds the instruction to those before it. A callee is loaded ahead of an epilogue, whose end may fill the slot. */
function appendExplicit(earlier: Instruction[], instruction: Instruction): void {
  const { readsGlobalPointer, callee } = ownTraitsOf(instruction.form);
  if (callee === undefined) {
    return void earlier.push(readsGlobalPointer ? withOperand(instruction, GLOBAL_POINTER) : instruction);
  }
  const { isTailCall } = instruction.form;
  const epilogue = isTailCall ? earlier.findLastIndex(({ form }) => form.unwind === "beginEpilogue") : -1;
  const rest = epilogue < 0 ? [] : earlier.splice(epilogue);
  for (const part of loadCallee(CALLEE, instruction.operands[callee] as Displacement, instruction.position)) {
    appendExplicit(earlier, part);
  }
  earlier.push(...rest, withOperand(instruction, CALLEE));
}

/** The indices of the calls after which `$gp` is read. */
function callsToFollow({ instructions, edges }: MachineBlock, live: readonly boolean[]): ReadonlySet<number> {
  const calls = new Set<number>();
  let isLive = edges.some(({ kind, target }) => kind === "normal" && live[target]);
  for (let at = instructions.length - 1; at >= 0; at--) {
    if (isCall(instructions[at]) && isLive) calls.add(at);
    isLive = reads(instructions[at]) || isLive && !isCall(instructions[at]);
  }
  return calls;
}

function access(move: Form, { operands }: Instruction): Instruction[] {
  const [base, offset] = [operands[0] as Register, Number(operands[1])];
  const low = lowPartOf(offset);
  if (low === offset) return [make(move, GLOBAL_POINTER, ...offsetFrom(base, offset))];
  return [...addOffset(SCRATCH, base, offset - low), make(move, GLOBAL_POINTER, ...offsetFrom(SCRATCH, low))];
}

export function provideGlobalPointer(code: Code, { load, store }: Moves): Code {
  const live = findLive(code.blocks);
  const followed = code.blocks.map((block) => callsToFollow(block, live));
  const pads = new Set(
    code.blocks.flatMap(({ edges }) => edges.filter(({ kind, target }) => kind === "unwind" && live[target]))
      .map(({ target }) => target),
  );
  const isReloaded = pads.size > 0 || followed.some(({ size }) => size > 0);
  const isHome = ({ form }: Instruction): boolean => form === GLOBAL_POINTER_HOME;
  const home = code.blocks.find(({ instructions }) => instructions.some(isHome))?.instructions.find(isHome);

  const blocks = code.blocks.map((block, index) => {
    const done = pads.has(index) ? access(load, home!) : [];
    if (index === 0 && (live[0] || isReloaded)) {
      done.push(make(DISTANCE_TO_GOT, GLOBAL_POINTER), make(ADDU, GLOBAL_POINTER, GLOBAL_POINTER, CALLEE));
    }
    block.instructions.forEach((instruction, at) => {
      if (!isHome(instruction)) appendExplicit(done, instruction);
      else if (isReloaded) done.push(...access(store, instruction));
      if (followed[index].has(at)) done.push(...access(load, home!));
    });
    return withInstructions(block, done);
  });
  return withBlocks(code, blocks);
}
