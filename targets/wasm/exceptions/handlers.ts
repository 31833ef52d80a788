/**
 * Gives each invoke a `try_table` of its own. No other call lies in it, so however the blocks come to nest, each call
 * unwinds to just where the IR said.
 *
 * A `try_table` branches to a handler, which moves what was caught into locals and jumps on to the pad:
 *
 *     block (result i32 exnref)
 *       try_table (catch_ref $tag 0)  call $f  end
 *       ...
 *     end
 *     local.set $held  local.set $payload
 *
 * Handlers are added last. Until then an unwind edge is an edge like any other, which may need moves or a dispatcher.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  jumpTo,
  type MachineBlock,
  type MachineEdge,
  make,
  plainBlock,
  throwingCallOf,
  unwindEdgeOf,
  withExits,
} from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { controlFlowOf, dominates } from "../../../core/support/control_flow.ts";
import { retarget } from "../../../passes/machine/place/exits.ts";
import { bare, END_TRY, GET, integer, SET } from "../instructions.ts";
import { type Immediates, NO_RESULT, typeCode } from "../output/routine.ts";
import type { Handler } from "../stack/structure.ts";
import { wasmTraits, wasmTraitsOf } from "../traits.ts";
import { EXNREF, functionType, I32 } from "../types.ts";
import { CATCH, IS_TAGGED, NONE, PAYLOAD, RETHROW, writeTag } from "./operations.ts";

/** Starts the block of an invoke, with the operands of its pad's `CATCH`. */
const GUARD = form("guard", []);
const THROW_REF = bare("throw_ref");

/** By their codes. */
const CLAUSES = ["catch", "catch_ref", "catch_all", "catch_all_ref"];

/** Leaves each invoke the only call of its block, and last in it. Requires: the code is in SSA form. */
export function isolateInvokes(code: Code): Code {
  const blocks = code.blocks.slice();
  code.blocks.forEach((block, index) => {
    const unwind = unwindEdgeOf(block);
    if (unwind === undefined) return;
    const { instructions, edges, frequency, loopDepth } = block;
    const through = (some: readonly Instruction[], exits: readonly MachineEdge[]): MachineEdge =>
      jumpTo(blocks.push(plainBlock(some, exits, frequency, loopDepth)) - 1);
    const end = throwingCallOf(block) + 1;
    const start = instructions.slice(0, end - 1).findLastIndex(({ form }) => form.control === "call") + 1;
    const { operands } = code.blocks[unwind.target].instructions.find(({ form }) => form === CATCH)!;
    const guarded = [make(GUARD, ...operands), ...instructions.slice(start, end)];
    const exits = [end < instructions.length ? through(instructions.slice(end), [edges[0]]) : edges[0], unwind];
    blocks[index] = start === 0
      ? withExits(block, guarded, exits)
      : withExits(block, instructions.slice(0, start), [through(guarded, exits)]);
  });
  return { ...code, blocks };
}

/** `tags` has `NONE` for the clause that catches all. */
function tryTable(tags: readonly number[], holds: boolean): Form {
  const write: Immediates = ({ operands: depths }, out) => {
    const { medium } = out;
    medium.implied([NO_RESULT, tags.length]);
    tags.forEach((tag, i) => {
      const clause = (tag === NONE ? 2 : 0) + Number(holds);
      medium.implied([clause]);
      medium.spelled(` (${CLAUSES[clause]}`);
      if (tag !== NONE) writeTag(tag, out);
      medium.index(depths[i] as number);
      medium.spelled(")");
    });
  };
  return form("try_table", [], wasmTraits({ write, isTry: true }));
}

function blockGiving(results: readonly RegisterClass[]): Form {
  const write: Immediates = (_, { medium, gap }) => {
    if (results.length > 1) return gap("blockType", undefined, functionType({ parameters: [], results }));
    medium.implied([results.length === 0 ? NO_RESULT : typeCode(results[0])]);
    medium.spelled(results.map(({ name }) => ` ${name}`).join());
  };
  return form("block", [], wasmTraits({ write, opensLabel: true }));
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, create: () => Value): Value {
  if (!known.has(key)) known.set(key, create());
  return known.get(key)!;
}

/** Requires: the registers are locals, and the graph is reducible. It stays so. */
export function addHandlers(code: Code): Code {
  const flow = controlFlowOf(code.blocks);
  const blocks = code.blocks.slice();
  const virtuals = code.virtuals.slice();
  const locals = new Map<Form | number, Register>();
  const tries = new Map<string, Form>();
  const handlers = new Map<string, number>();

  /** For what `PAYLOAD` or `IS_TAGGED` reads, or by its number, for a held exception. */
  const localFor = (key: Form | number): Register =>
    remembered(locals, key, () => {
      return FIRST_VIRTUAL + virtuals.push({ class: typeof key === "number" ? EXNREF : I32, remat: undefined }) - 1;
    });

  function newHandler(target: number, isTagged: boolean, isOneOfTwo: boolean, held: number): number {
    const results = [...isTagged ? [PAYLOAD] : [], ...held === NONE ? [] : [held]].map(localFor);
    const instructions = [
      ...results.toReversed().map((local) => make(SET, local)),
      ...isOneOfTwo ? [integer(Number(isTagged)), make(SET, localFor(IS_TAGGED))] : [],
    ];
    const handler: Handler = {
      ...plainBlock(instructions, [jumpTo(target)], 0, 0),
      opener: blockGiving(results.map((local) => virtuals[local - FIRST_VIRTUAL].class)),
    };
    return blocks.push(handler) - 1;
  }

  function guard(index: number, { instructions, edges: [normal, unwind] }: MachineBlock): MachineBlock {
    const at = instructions.findIndex(({ form }) => form === GUARD);
    const [tag, catchesAll, held] = instructions[at].operands.map(Number);
    const tags = [...tag === NONE ? [] : [tag], ...catchesAll ? [NONE] : []];
    // A handler that served a loop's entry and its back edge too would be a second way in.
    const way = `${unwind.target} ${dominates(flow, unwind.target, index)} ${tags} ${held}`;
    const labels = tags.map((each) =>
      remembered(handlers, `${way} ${each}`, () => newHandler(unwind.target, each !== NONE, tags.length > 1, held))
    );
    const opening = make(remembered(tries, `${tags} ${held}`, () => tryTable(tags, held !== NONE)), ...labels);
    const exits = [normal, ...labels.map((label) => retarget(unwind, label))];
    return withExits(blocks[index], [...instructions.with(at, opening), END_TRY], exits);
  }

  function settle(instruction: Instruction): Instruction | Instruction[] {
    const { form, operands } = instruction;
    if (form === PAYLOAD || form === IS_TAGGED) return make(GET, localFor(form));
    if (form === RETHROW) return [make(GET, localFor(Number(operands[0]))), THROW_REF];
    return form === CATCH ? [] : instruction;
  }

  for (const index of flow.order) {
    const block = withExits(blocks[index], blocks[index].instructions.flatMap(settle), blocks[index].edges);
    blocks[index] = unwindEdgeOf(block) ? guard(index, block) : block;
  }
  return { ...code, blocks, virtuals };
}

/** Makes one `try_table` of neighbours with the same handlers. Requires: control has been structured. */
export function joinTries(code: Code): Code {
  const joined: Instruction[] = [];
  let latest: Instruction | undefined;
  for (const each of code.blocks[0].instructions) {
    const continues = each.form === latest?.form && joined.at(-1) === END_TRY &&
      `${each.operands}` === `${latest.operands}`;
    if (continues) joined.pop();
    else joined.push(each);
    if (wasmTraitsOf(each.form).isTry) latest = each;
  }
  return { ...code, blocks: [withExits(code.blocks[0], joined, [])] };
}
