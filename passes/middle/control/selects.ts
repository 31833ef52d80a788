/**
 * If-conversion: both arms of a small diamond or triangle run, and selects take the place of the phis.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import { isSpeculatable } from "../effects.ts";
import { intrinsicOf } from "../simplify/intrinsics.ts";
import { type Graph, isBranch, weightsOf } from "./graph.ts";

/** In simple operations, for the arms and the selects together. */
const BUDGET = 4;
const MOST_IN_ARM = 5;
/** A branch with longer odds is well predicted. */
const LONGEST_ODDS = 4;

const CHEAP_INTRINSICS: ReadonlySet<string> = new Set(["smin", "smax", "umin", "umax", "abs", "fabs", "bswap"]);

function costOfType(type: Type, graph: Graph): number {
  if (type.kind === "float") return type.name === "float" || type.name === "double" ? 2 : Infinity;
  if (type.kind === "integer") return Math.ceil(type.bits / graph.context.lowering.pointer.bits);
  return type.kind === "pointer" ? 1 : Infinity;
}

function costOf(instruction: Instruction, graph: Graph): number {
  if (!isSpeculatable(instruction, graph.context)) return Infinity;
  const unit = costOfType(instruction.type, graph);
  switch (instruction.opcode) {
    case "trunc":
    case "zext":
    case "ptrtoint":
    case "inttoptr":
    case "freeze":
      return unit - 1;
    case "add":
    case "sub":
    case "and":
    case "or":
    case "xor":
    case "shl":
    case "lshr":
    case "ashr":
    case "sext":
    case "icmp":
    case "select":
    case "getelementptr":
    case "bitcast":
      return unit;
    case "fneg":
      return unit / 2;
    case "fcmp":
      return costOfType(instruction.operands[0].type, graph);
    case "mul":
      return 2 * unit;
    case "call":
      return CHEAP_INTRINSICS.has(intrinsicOf(instruction)?.name ?? "") ? unit : Infinity;
    default:
      return Infinity;
  }
}

/** One way from a branch to where it meets the other. */
interface Arm {
  readonly instructions: readonly Instruction[];
  readonly last: number;
  readonly join: number;
}

function armThrough(graph: Graph, block: number): Arm | undefined {
  const join = graph.successorOf(block);
  if (join === undefined || !graph.hasOnePredecessor(block) || graph.nodes[block].phis.length > 0) return undefined;
  const instructions = graph.shortBody(block, MOST_IN_ARM);
  return instructions && { instructions, last: block, join };
}

function findArms(graph: Graph, block: number, targets: readonly number[]): [Arm, Arm] | undefined {
  const taken = armThrough(graph, targets[0]);
  const other = armThrough(graph, targets[1]);
  const direct = (join: number): Arm => ({ instructions: [], last: block, join });
  if (taken?.join === targets[1]) return [taken, direct(targets[1])];
  if (other?.join === targets[0]) return [direct(targets[0]), other];
  return taken && other && taken.join === other.join ? [taken, other] : undefined;
}

export function formSelects(graph: Graph, block: number): boolean {
  const { editor } = graph;
  const exit = graph.exitOf(block);
  const arms = isBranch(exit) ? findArms(graph, block, exit.targets) : undefined;
  if (arms === undefined) return false;
  const { join } = arms[0];
  const [taken, other] = arms.map(({ last }) => graph.argumentsOf(last, join).map((value) => editor.resolve(value)));
  const needsSelect = taken.map((value, i) =>
    !graph.isSame(value, other[i]) && value.kind !== "poison" && other[i].kind !== "poison"
  );
  const speculated = arms.flatMap(({ instructions }) => instructions);
  const cost = speculated.reduce((sum, each) => sum + costOf(each, graph), 0) +
    taken.reduce((sum, { type }, i) => needsSelect[i] ? sum + costOfType(type, graph) : sum, 0);
  const weights = weightsOf(exit);
  const isPredictable = weights !== undefined && Math.max(...weights) > LONGEST_ODDS * Math.min(...weights);
  if (cost > (isPredictable ? 0 : BUDGET)) return false;

  editor.append(block, speculated.map((each) => editor.moved(each, exit)));
  const selects: Instruction[] = [];
  const values = taken.map((value, i) => {
    if (!needsSelect[i]) return value.kind === "poison" ? other[i] : value;
    return editor.compute(selects, "select", value.type, [exit.operands[0], value, other[i]], exit.position);
  });
  graph.add(block, selects);
  graph.link(block, join, values);
  graph.jump(block, join);
  return true;
}
