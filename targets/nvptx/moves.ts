/**
 * Leaves SSA form: block parameters and tied operands become moves.
 *
 * An edge's values are moved before its source's branch, so no edge needs a block of its own. That is safe because
 * a parameter is live only in blocks that its own dominates, and those come later. A block that is entered from a
 * later one therefore receives its values in spare registers, and copies them at its top. `ptxas` removes the copies.
 *
 * Requires: each block follows its dominator.
 * Ensures: no block has parameters, and every register that has a `remat` and a use has a definition.
 *
 * @module
 */

import { i1, i16, i32, i64 } from "../../core/dag/value_type.ts";
import type { Code, Instruction, MachineBlock, MachineEdge, VirtualRegister } from "../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { NO_POSITION } from "../../core/support/refusal.ts";
import { controlOf } from "../../passes/machine/place/exits.ts";
import { bitsSuffix, input, output, pure } from "./instructions.ts";
import { CLASSES } from "./registers.ts";

const COPIES: ReadonlyMap<RegisterClass, Form> = new Map(
  [i1, i16, i32, i64].map((
    type,
  ) => [CLASSES.get(type)!, pure(`mov${bitsSuffix(type)} {0}, {1};`, [output(type), input(type)])]),
);

function move(virtuals: readonly VirtualRegister[], to: Register, from: Register): Instruction {
  const { class: registers, remat } = virtuals[from - FIRST_VIRTUAL];
  return remat
    ? { ...remat, operands: remat.operands.with(0, to) }
    : { form: COPIES.get(registers)!, operands: [to, from], position: NO_POSITION };
}

function untie(given: Instruction, virtuals: readonly VirtualRegister[]): Instruction | Instruction[] {
  if (!given.form.isInlineAssembly) return given;
  const operands = given.operands.slice();
  const moves: Instruction[] = [];
  for (const index of given.form.registers) {
    const { tiedTo } = given.form.operands[index] as RegisterOperand;
    if (tiedTo < 0) continue;
    moves.push(move(virtuals, operands[tiedTo] as Register, operands[index] as Register));
    operands[index] = operands[tiedTo];
  }
  return [...moves, { ...given, operands }];
}

/** Where two edges bring values to one block, the later gets a block of its own. */
function separateEdges(given: readonly MachineBlock[]): MachineBlock[] {
  const added: MachineBlock[] = [];
  const separated = given.map((block): MachineBlock => {
    const targets = new Set<number>();
    const edges = block.edges.map((edge): MachineEdge => {
      const isFirst = !targets.has(edge.target);
      targets.add(edge.target);
      if (isFirst || edge.arguments.length === 0) return edge;
      added.push({ ...block, parameters: [], instructions: [], edges: [{ ...edge, probability: 1 }] });
      return { ...edge, target: given.length + added.length - 1, arguments: [] };
    });
    return { ...block, edges };
  });
  return separated.concat(added);
}

export function insertMoves(code: Code): Code {
  const given = separateEdges(code.blocks);
  const virtuals = code.virtuals.slice();
  const spare = (like: Register): Register =>
    virtuals.push({ class: virtuals[like - FIRST_VIRTUAL].class, remat: undefined }) - 1 + FIRST_VIRTUAL;
  const inboxes = given.map(({ parameters }) => parameters);
  given.forEach(({ edges }, index) => {
    for (const { target } of edges) {
      if (target <= index && inboxes[target] === given[target].parameters) inboxes[target] = inboxes[target].map(spare);
    }
  });
  const moves = (to: readonly Register[], from: readonly Register[]): Instruction[] =>
    to === from ? [] : to.flatMap((register, i) => from[i] === NO_REGISTER ? [] : move(virtuals, register, from[i]));

  const blocks = given.map((block, index): MachineBlock => {
    const body = block.instructions.flatMap((each) => untie(each, virtuals));
    const control = controlOf(block);
    const ending = control === "branch" || control === "indirect" ? body.splice(-1) : [];
    const sent = block.edges.flatMap((edge) => moves(inboxes[edge.target], edge.arguments));
    return {
      ...block,
      parameters: [],
      instructions: moves(block.parameters, inboxes[index]).concat(body, sent, ending),
      edges: block.edges.map((edge) => ({ ...edge, arguments: [] })),
    };
  });
  return { ...code, blocks, virtuals };
}
