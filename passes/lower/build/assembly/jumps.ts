/**
 * `callbr`, which is `asm goto`.
 *
 * It is built as ordinary inline assembly, and then an `assemblyJump`: a terminator that emits nothing, with an edge for
 * each way on. So outputs are defined on all edges, and no pass needs to know that the assembly itself jumps. Once
 * registers are allocated, `passes/machine/assembly/sink.ts` moves whatever lies between the two onto the edges.
 *
 * Each edge has a _landing_: a block that nothing else enters, and that passes the phis' values on. Its label is what
 * the assembly names.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { edgeTo } from "../../../../core/dag/structured.ts";
import { blockLabel } from "../../../../core/ir/block_label.ts";
import { type BasicBlock, type Call, terminatorOf } from "../../../../core/ir/instruction.ts";
import { type LinkSymbol, privateSymbol } from "../../../../core/object/symbol.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { ASSEMBLY_JUMP } from "../../../machine/assembly/sink.ts";
import { buildArguments } from "../edges.ts";
import type { Values } from "../values.ts";
import { buildAssembly } from "./assembly.ts";

/** Against 1 for going straight on. */
const JUMP_WEIGHT = 1 / 16;

export function buildAssemblyJump(values: Values, call: Call, blocks: readonly BasicBlock[], from: number): void {
  const { b, lowering: { target, pointer, function: owner } } = values;
  const { operands: [assembly], targets, position } = call;
  if (assembly.kind !== "asm") refuse("Cannot compile a callbr of anything but inline assembly", position);
  if (!target.machine) refuse(`Cannot compile callbr for ${target.name}`, position);

  const [, ...others] = targets;
  const symbols = others.map((block, i) => labelFor(values, blocks, block, `${from}.${i}`));
  const listed = symbols.map((symbol): Node => b.leaf(Op.symbol, pointer, 0, symbol));
  const results = buildAssembly(values, call, assembly, {
    listed,
    ofBlock: (address) =>
      address.function === owner ? listed[others.findIndex((each) => blocks[each].name === address.block)] : undefined,
  });
  if (call.result) values.define(call.result, results, call);

  const landings = targets.map((_, i) => edgeTo(b.newBlock(), [], i === 0 ? 1 : JUMP_WEIGHT));
  b.terminate(Op.assemblyJump, [], landings, { form: ASSEMBLY_JUMP });
  landings.forEach(({ target: landing }, i) => {
    if (i > 0) b.markBlock(landing, { label: symbols[i - 1] });
    b.fillConditional(landing, () => b.jump(targets[i], buildArguments(values, from, blocks[targets[i]])));
  });
}

/** A block's own address serves if no other jump can use it, so that it also works from a table or a register. */
function labelFor({ lowering }: Values, blocks: readonly BasicBlock[], block: number, id: string): LinkSymbol {
  const { function: owner, module } = lowering;
  const { name } = blocks[block];
  const isOwn = module.addressedBlocks.get(owner)?.has(name) && jumpCounts(blocks)[block] === 1;
  return isOwn ? blockLabel(owner, name) : privateSymbol(`goto\0${owner.index}.${id}`);
}

const counted = new WeakMap<readonly BasicBlock[], readonly number[]>();

/** By block: how many edges reach it by its address. */
function jumpCounts(blocks: readonly BasicBlock[]): readonly number[] {
  if (counted.has(blocks)) return counted.get(blocks)!;
  const counts = blocks.map(() => 0);
  for (const { opcode, targets } of blocks.map(terminatorOf)) {
    if (opcode !== "indirectbr" && opcode !== "callbr") continue;
    for (const target of opcode === "callbr" ? targets.slice(1) : targets) counts[target]++;
  }
  counted.set(blocks, counts);
  return counts;
}
