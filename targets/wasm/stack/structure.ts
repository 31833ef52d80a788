/**
 * Turns a reducible graph into nested `block`s, `loop`s and `if`s, along its dominator tree (Ramsey, "Beyond Relooper",
 * 2022).
 *
 * A block that one edge leads to is written where that edge is taken. Any other _follows_ its dominator: a `block` is
 * opened before the dominator's code and closed before its own, so that a `br` reaches it. One that leaves loops follows
 * the outermost of them instead. A jump to where control would fall anyway is left out, and so is a `block` that no
 * jump names.
 *
 * A `Handler` always follows, and only a `try_table` leads there.
 *
 * Ensures: there is one block, whose jumps count enclosing constructs.
 *
 * @module
 */

import { make, makeAt, withExits } from "../../../core/machine/code.ts";
import type { Code, Instruction, MachineBlock, Operand } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { type ControlFlow, controlFlowOf, dominates, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { controlOf } from "../../../passes/machine/place/exits.ts";
import { END_TRY, GET, SET, TEE, UNREACHABLE } from "../instructions.ts";
import { followedBy, wasmTraits, wasmTraitsOf } from "../traits.ts";

const [BLOCK, LOOP, IF] = ["block", "loop", "if"].map((mnemonic) =>
  form(mnemonic, [], wasmTraits({ immediates: "blockType", opensLabel: true }))
);
const ELSE = form("else", []);
const END_BLOCK = form("end_block", []);
const END_LOOP = form("end_loop", []);
const END_IF = form("end_if", []);
const BR = form("br", [], followedBy("depth"));
const BR_IF = form("br_if", [], followedBy("depth"));
const BR_TABLE = form("br_table", [], followedBy("depths"));

/** A block that an exception enters. Its code starts with what was caught on the operand stack. */
export interface Handler extends MachineBlock {
  /** The `block` that gives those values. */
  readonly opener: Form;
}

/** A validator thinks that control can fall into a handler from any `end`, without its values. */
const BEFORE_HANDLER = make(UNREACHABLE.form);

/** A block, and all that it dominates. If control falls off the end, it goes to `next`. */
interface Subtree {
  readonly block: number;
  readonly next: number;
}

type Task = Instruction | Subtree;

const IS_ZERO = form("i32.eqz", [], wasmTraits({ isNegation: true }));

/** The code with the opposite condition left on the stack. */
function negated(code: readonly Instruction[], at: Position): Instruction[] {
  const { isNegation, opposite } = wasmTraitsOf(code.at(-1)!.form);
  if (isNegation) return code.slice(0, -1);
  return opposite ? code.with(-1, makeAt(code.at(-1)!.position, opposite)) : [...code, makeAt(at, IS_ZERO)];
}

class Structurer {
  readonly #flow: ControlFlow;
  /** By block, in order: those that follow it within its loop, and those that follow the loop that it heads. */
  readonly #followers: number[][];
  readonly #exits: number[][];
  readonly #isInline: boolean[] = [];
  readonly #arrivals: number[] = [];

  constructor(private readonly code: Code) {
    const flow = controlFlowOf(code.blocks);
    this.#flow = flow;
    this.#followers = code.blocks.map(() => []);
    this.#exits = code.blocks.map(() => []);
    for (const block of flow.order.slice(1)) {
      const above = flow.dominator[block];
      let left = NO_BLOCK;
      for (
        let loop = flow.loop[above];
        loop !== NO_BLOCK && !isInLoop(flow, block, loop);
        loop = flow.outerLoop[loop]
      ) left = loop;
      this.#arrivals[block] = flow.predecessors[block].filter((from) => !dominates(flow, block, from)).length;
      if (left !== NO_BLOCK) this.#exits[left].push(block);
      else if (this.#arrivals[block] > 1 || controlOf(code.blocks[above]) === "indirect" || this.#openerOf(block)) {
        this.#followers[above].push(block);
      } else this.#isInline[block] = true;
    }
  }

  run(): Instruction[] {
    const written: Instruction[] = [];
    const pending: Task[] = [{ block: 0, next: NO_BLOCK }];
    for (let task = pending.pop(); task !== undefined; task = pending.pop()) {
      if ("form" in task) written.push(task);
      else for (const each of this.#expand(task).reverse()) pending.push(each);
    }
    return written;
  }

  #openerOf(block: number): Form | undefined {
    return (this.code.blocks[block] as Partial<Handler>).opener;
  }

  #expand({ block, next }: Subtree): Task[] {
    const followed = (followers: readonly number[], last: number, inner: (next: number) => Task[]): Task[] => [
      ...followers.toReversed().map((each) => make(this.#openerOf(each) ?? BLOCK, each)),
      ...inner(followers[0] ?? last),
      ...followers.flatMap((each, i) => [
        ...this.#openerOf(each) ? [BEFORE_HANDLER] : [],
        make(END_BLOCK, each),
        { block: each, next: followers[i + 1] ?? last },
      ]),
    ];
    const body = (last: number): Task[] => followed(this.#followers[block], last, (first) => this.#own(block, first));
    if (this.#flow.loop[block] !== block) return body(next);
    return followed(this.#exits[block], next, (first) => [make(LOOP, ~block), ...body(first), make(END_LOOP, ~block)]);
  }

  /** A `block` is named by the number of what follows it, and a `loop` by its header's complement. */
  #labelFor(from: number, target: number): number {
    return dominates(this.#flow, target, from) ? ~target : target;
  }

  #own(block: number, next: number): Task[] {
    const { instructions, edges } = this.code.blocks[block];
    const control = controlOf(this.code.blocks[block]);
    const labels = edges.map(({ target }) => this.#labelFor(block, target));
    if (edges.length === 0) {
      return control === "return" || control === "trap" ? [...instructions] : [...instructions, UNREACHABLE];
    }
    if (control === "branch") return this.#branch(instructions, labels[0], labels[1], next);
    if (control !== "indirect") return [...instructions, ...this.#jump(labels[0], next)];
    const table = this.code.tables[instructions.at(-1)!.operands[1] as number].edges.map((edge) => labels[edge]);
    return [...instructions.slice(0, -1), { form: BR_TABLE, operands: table, position: instructions.at(-1)!.position }];
  }

  #jump(label: number, next: number): Task[] {
    return this.#isInline[label] ? [{ block: label, next }] : label >= 0 && label === next ? [] : [make(BR, label)];
  }

  #branch(instructions: readonly Instruction[], yes: number, no: number, next: number): Task[] {
    const code = instructions.slice(0, -1);
    const at = instructions.at(-1)!.position;
    const isInline = this.#isInline;
    const fallsTo = (label: number): boolean => label >= 0 && label === next;
    const leadsNowhere = (label: number): boolean => isInline[label] && this.code.blocks[label].edges.length === 0;
    // The lower one is dealt with first.
    const score = (label: number): number => fallsTo(label) ? 3 : !isInline[label] ? 0 : leadsNowhere(label) ? 1 : 2;
    const isTurned = score(no) < score(yes);
    const [first, second] = isTurned ? [no, yes] : [yes, no];
    const testFor = (label: number): readonly Instruction[] => label === yes ? code : negatedUnderMoves(code, at);

    if (!isInline[first]) return [...testFor(first), makeAt(at, BR_IF, first), ...this.#jump(second, next)];
    if (fallsTo(second) && this.#arrivals[second] > 2) {
      return [...testFor(second), makeAt(at, BR_IF, second), ...this.#jump(first, next)];
    }
    const arm = [...testFor(first), makeAt(at, IF), { block: first, next }];
    if (fallsTo(second)) return [...arm, make(END_IF)];
    const other = this.#jump(second, next);
    return leadsNowhere(first) ? [...arm, make(END_IF), ...other] : [...arm, make(ELSE), ...other, make(END_IF)];
  }
}

/** An edge's moves may lie between the condition and the branch. */
function negatedUnderMoves(code: readonly Instruction[], at: Position): Instruction[] {
  return code.at(-1)!.form === SET ? [...code, makeAt(at, IS_ZERO)] : negated(code, at);
}

function isTry({ form }: Instruction): boolean {
  return wasmTraitsOf(form).isTry === true;
}

function namesLabels(each: Instruction): boolean {
  return each.form === BR || each.form === BR_IF || each.form === BR_TABLE || isTry(each);
}

/** Turns labels into depths. */
function countDepths(code: readonly Instruction[]): Instruction[] {
  const named = new Set(code.filter(namesLabels).flatMap(({ operands }) => operands));
  const levels = new Map<Operand, number>();
  const counted: Instruction[] = [];
  let level = 0;
  for (const each of code) {
    const { form, operands } = each;
    if ((form === BLOCK || form === END_BLOCK) && !named.has(operands[0])) continue;
    if (each === BEFORE_HANDLER && neverFallsThrough(counted.at(-1)!)) continue;
    counted.push(namesLabels(each) ? { ...each, operands: operands.map((label) => level - levels.get(label)!) } : each);
    if (form === END_BLOCK || form === END_LOOP || form === END_IF || each === END_TRY) level--;
    else if (wasmTraitsOf(form).opensLabel) levels.set(operands[0], ++level);
    else if (isTry(each)) level++;
  }
  return counted;
}

function neverFallsThrough({ form }: Instruction): boolean {
  return form === BR || form === BR_TABLE || form.control === "return" || form.control === "trap";
}

/** A `local.get` of what was just set becomes a `local.tee`. */
function joinTees(code: readonly Instruction[]): Instruction[] {
  const joined: Instruction[] = [];
  for (const each of code) {
    const last = joined.at(-1);
    if (each.form === GET && last?.form === SET && last.operands[0] === each.operands[0]) {
      joined[joined.length - 1] = makeAt(last.position, TEE, each.operands[0]);
    } else joined.push(each);
  }
  return joined;
}

export function structure(code: Code): Code {
  const instructions = joinTees(countDepths(new Structurer(code).run()));
  const last = instructions.at(-1)!.form;
  // A validator thinks that control can get past any `end`.
  if (last.control === "return" && !last.isTailCall) instructions.pop();
  else if (last === END_BLOCK || last === END_LOOP || last === END_IF) instructions.push(UNREACHABLE);
  return { ...code, blocks: [withExits(code.blocks[0], instructions, [])], tables: [] };
}
