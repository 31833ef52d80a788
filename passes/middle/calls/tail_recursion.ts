/**
 * Tail recursion elimination: a function's last call of itself becomes a jump to its start.
 *
 * One associative and commutative operation may stand between the call and the return, as in `n * f(n - 1)`. It then
 * gathers its other operands in an accumulator, which every remaining return applies.
 *
 * @module
 */

import { redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import { type Call, type Instruction, type Phi, terminatorOf } from "../../../core/ir/instruction.ts";
import type { IntegerType } from "../../../core/ir/type.ts";
import type { BinaryOpcode, Local, Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import { calleeOf, callsReturnTwice } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { isSpeculatable } from "../effects.ts";
import { calledIntrinsic } from "./intrinsics.ts";
import { isFixedAlloca } from "./legality.ts";
import { agreesWith, isInterposable } from "./linkage.ts";
import { returnAfter, withoutFrameUsers } from "./tail_calls.ts";

const IDENTITIES: ReadonlyMap<string, bigint> = new Map(
  Object.entries({ add: 0n, mul: 1n, and: -1n, or: 0n, xor: 0n }),
);

interface Recursion {
  readonly block: number;
  readonly call: Call;
  /** The operation on its result, if there is one. */
  readonly step: Instruction | undefined;
}

function returnedFrom({ body: { blocks } }: Parsed, block: number, { operands: [value] }: Instruction): Value {
  const [target] = terminatorOf(blocks[block]).targets;
  const phi = blocks[target]?.instructions.find(({ opcode, result }) => opcode === "phi" && result === value);
  return phi ? incomingFrom(phi as Phi, block) : value;
}

function recursionIn(parsed: Parsed, block: number, context: Context): Recursion | undefined {
  const { function: owner } = context.lowering;
  const { instructions } = parsed.body.blocks[block];
  let index = instructions.length - 2;
  while (index >= 0 && (instructions[index].opcode !== "call" || calledIntrinsic(instructions[index]))) index--;
  const call = instructions[index] as Call | undefined;
  if (call === undefined || calleeOf(call)?.name !== owner.name || !agreesWith(call, owner)) return undefined;
  const exit = returnAfter(parsed.body.blocks, block);
  if (exit === undefined || call.tail === "notail") return undefined;
  // These will run before the callee's work, and no longer after it.
  const later = instructions.slice(index + 1, -1);
  if (!later.every((each) => isSpeculatable(each, context) || calledIntrinsic(each) === "lifetime.end")) {
    return undefined;
  }
  const returned = exit.operands.length > 0 ? returnedFrom(parsed, block, exit) : undefined;
  const [step, ...others] = later.filter(({ operands }) => operands.includes(call.result!));
  if (step === undefined) return returned === call.result ? { block, call, step } : undefined;
  const accumulates = others.length === 0 && step.result === returned && IDENTITIES.has(step.opcode) &&
    step.type.kind === "integer" && step.operands[0] !== step.operands[1] &&
    !later.some(({ operands }) => operands.includes(step.result!));
  return accumulates ? { block, call, step } : undefined;
}

/** Each of these happens once for each call, and a loop would lose or repeat that. */
const PER_CALL = ["instrument-function-entry", "instrument-function-exit", "naked"];

function mayLoop({ body }: Parsed, { lowering: { function: owner, module } }: Context): boolean {
  const { type, attributes, parameters } = owner.signature;
  if (type.variadic || owner.prologue || isInterposable(owner, module) || callsReturnTwice(body)) return false;
  if (attributes.get("disable-tail-calls") === "true" || PER_CALL.some((name) => attributes.has(name))) return false;
  return !parameters.some(({ byval, keywords }) => byval || keywords.has("swifterror")) &&
    body.blocks.every(({ instructions }, block) =>
      instructions.every((each) => each.opcode !== "alloca" || isFixedAlloca(each, block))
    );
}

function findRecursions(parsed: Parsed, context: Context): Recursion[] {
  const { blocks } = parsed.body;
  const found: Recursion[] = [];
  for (let block = 0; block < blocks.length; block++) {
    const recursion = recursionIn(parsed, block, context);
    if (recursion) found.push(recursion);
  }
  if (found.length === 0 || !mayLoop(parsed, context)) return [];
  const safe = new Set(withoutFrameUsers(found.map(({ call }) => call), parsed, context.lowering.function.signature));
  // Nothing may come between a `musttail` call and its return.
  const mustJump = blocks.some(({ instructions }) => instructions.some((each) => (each as Call).tail === "musttail"));
  const opcode = mustJump ? undefined : found.find(({ call, step }) => step && safe.has(call))?.step?.opcode;
  return found.filter(({ call, step }) => safe.has(call) && (step === undefined || step.opcode === opcode));
}

/** Moves all of the entry but its locals to a new block, and gives that. */
function splitEntry(editor: Editor): number {
  const header = editor.newBlock();
  const { instructions } = editor.blocks[0];
  editor.blocks[header].instructions = instructions.filter(({ opcode }) => opcode !== "alloca");
  editor.blocks[0].instructions = instructions.filter(({ opcode }) => opcode === "alloca");
  editor.blocks[0].instructions.push(editor.jump(header, instructions[0].position));
  for (const target of new Set(editor.terminatorOf(header).targets)) editor.renameIncoming(target, 0, header);
  return header;
}

function accumulateReturns(editor: Editor, opcode: BinaryOpcode, accumulator: Local): void {
  for (const { instructions } of editor.blocks) {
    if (instructions.at(-1)!.opcode !== "ret") continue;
    const exit = instructions.pop()!;
    const total = editor.compute(
      instructions,
      opcode,
      accumulator.type,
      [accumulator, exit.operands[0]],
      exit.position,
    );
    instructions.push(redraft(exit, [total]));
  }
}

export function loopTailRecursion(parsed: Parsed, context: Context): Parsed {
  const recursions = findRecursions(parsed, context);
  if (recursions.length === 0) return parsed;
  const editor = new Editor(parsed, context);
  const at = parsed.body.blocks[0].instructions[0].position;
  const header = splitEntry(editor);
  const latches = recursions.map(({ block }) => block === 0 ? header : block);
  const phis: Phi[] = [];
  function carry(result: Local, first: Value, next: readonly Value[]): Local {
    const phi = editor.make<Phi>("phi", result.type, [first, ...next], at);
    phi.result = result;
    phi.blocks = [0, ...latches];
    phis.push(phi);
    return result;
  }

  const step = recursions.find((each) => each.step)?.step;
  const accumulator = step && editor.local(step.type);
  const totals = recursions.map(({ call, step: own }, i) => {
    const block = editor.blocks[latches[i]];
    const list = block.instructions = block.instructions.slice(0, -1).filter((each) => each !== call && each !== own);
    const other = own?.operands.find((operand) => operand !== call.result);
    const total = own &&
      editor.compute(list, own.opcode as BinaryOpcode, own.type, [accumulator!, other!], own.position);
    list.push(editor.jump(header, call.position));
    return total ?? accumulator!;
  });
  if (step) {
    carry(accumulator!, scalarConstant(step.type as IntegerType, IDENTITIES.get(step.opcode)!), totals);
    accumulateReturns(editor, step.opcode as BinaryOpcode, accumulator!);
  }
  // Each use of a parameter becomes one of its phi, so the phi's first operand must be a new one.
  const parameters = parsed.body.parameters.map((old, i) => {
    const passed = recursions.map(({ call }) => call.operands[i + 1]);
    if (passed.every((value) => value === old)) return old;
    const parameter = editor.local(old.type);
    editor.replace(old, carry(editor.local(old.type), parameter, passed));
    return parameter;
  });
  editor.blocks[header].instructions.unshift(...phis);
  const { body, flow } = editor.finish();
  return { body: { ...body, parameters }, flow };
}
