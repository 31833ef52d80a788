/**
 * Sibling calls to the runtime library: where a function ends by calling a helper and returning what that gives, it
 * jumps to the helper instead. Most such calls are made by the legalizers, so the IR cannot mark them `tail`. This ends
 * the phase named `combine`.
 *
 * @module
 */

import { type Block, type Dag, NO_EDGES, type Node, someNode, variantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { sweep } from "../../../core/dag/sweep.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import { isRuntimeSymbol, type LinkSymbol } from "../../../core/object/symbol.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";

/** Other helpers without a result, such as a profiler's, may look at their caller. */
const WITHOUT_RESULT = /^mem(cpy|move|set)$/;
/** Each of these may give an address in the frame. */
const FRAME_OPS = [Op.dynamicAlloca, Op.stackSave, Op.frameAddress, Op.assembly];

export function jumpToHelpers(dag: Dag, body: Body, lowering: Lowering): Dag {
  if (dag.slots.length > 0 || !optimizes(lowering)) return dag;
  let blocks: Block[] | undefined;
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) {
    const block = dag.blocks[order[rank]];
    const last = block.nodes[block.nodes.length - 1];
    const jump = last.chain?.op === Op.call ? jumpFor(dag, block, last.chain, lowering) : undefined;
    if (jump === undefined) continue;
    if (blocks === undefined && !mayJump(dag, body, lowering)) return dag;
    blocks ??= dag.blocks.slice();
    const { parameters, nodes, label, landingPad } = block;
    const kept = nodes.slice(0, nodes.indexOf(last.chain!));
    blocks[order[rank]] = { parameters, nodes: [...kept, jump], edges: NO_EDGES, label, landingPad };
  }
  return blocks ? sweep(blocks, dag.slots, dag.idCount, controlFlowOf(blocks), dag.lineage) : dag;
}

function mayJump(dag: Dag, { blocks }: Body, { function: { signature } }: Lowering): boolean {
  return signature.attributes.get("disable-tail-calls") !== "true" &&
    !someNode(dag, ({ op }) => FRAME_OPS.includes(op)) &&
    !blocks.some(({ instructions }) => instructions.some((each) => each.opcode === "call" && each.tail === "notail"));
}

/** What can stand for the block's last effect, which is `call`, and for all that follows. */
function jumpFor({ blocks }: Dag, { nodes, edges }: Block, call: Node, lowering: Lowering): Node | undefined {
  const callee = call.operands[0];
  if (callee.op !== Op.symbol || !isRuntimeSymbol(callee.data as LinkSymbol)) return undefined;
  // Optimizers merge returns, so the return may be a jump away.
  const shared = nodes[nodes.length - 1].op === Op.jump && edges.length === 1 ? blocks[edges[0].target] : undefined;
  const exit = shared ? shared.nodes[0] : nodes[nodes.length - 1];
  if (exit.op !== Op.return) return undefined;
  const isResult = (returned: Node, index: number): boolean => {
    const value = shared ? edges[0].arguments[shared.parameters.indexOf(returned)] ?? returned : returned;
    return value.op === Op.result && value.operands[0] === call && value.attribute === index;
  };
  if (!exit.operands.every(isResult)) return undefined;
  if (exit.operands.length === 0 && !WITHOUT_RESULT.test((callee.data as LinkSymbol).name)) return undefined;
  const data = lowering.target.abi.jumpInsteadOf?.(call, exit, lowering);
  return data && variantOf(call, { op: Op.tailCall, data });
}
