/**
 * Shows IR to the combiner's matcher as DAG nodes, and builds the results of rules as IR.
 *
 * A node stands for one value, and equal constants are one node. Whatever rules do not know, such as a load or a phi, is
 * a `parameter`. A pointer has the type `none`, so no rule does arithmetic on one.
 *
 * @module
 */

import { isFloatCondition } from "../../../core/dag/condition.ts";
import type { Node, NodeData } from "../../../core/dag/dag.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, none, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Draft } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction } from "../../../core/ir/instruction.ts";
import { FLOAT_TYPES, integerType, isDoubleDouble, type Type, vectorType } from "../../../core/ir/type.ts";
import type { Local, Operation, Value } from "../../../core/ir/value.ts";
import { compileRules, type Rewriter, type RuleContext } from "../../../core/pattern/rule.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import { BOOLEAN, constantOf, numberOf, truthOf } from "./constants.ts";
import { LANEWISE_OPS } from "./fold.ts";
import { intrinsicOf } from "./intrinsics.ts";
import { rulesForIr } from "./rules.ts";
import type { Simplifier } from "./simplifier.ts";

const WIDEST = 128;
const MOST_LANES = 64;
/** The intrinsics that rules may make. Each has the name of its operation. */
const MADE: readonly Op[] = [Op.smin, Op.smax, Op.umin, Op.umax, Op.abs, Op.fabs];
/** The intrinsics that rules see into. */
const SEEN: readonly (Op | undefined)[] = [...MADE, Op.ctpop, Op.bswap];
const OPCODES: ReadonlyMap<Op, string> = new Map([...LANEWISE_OPS].map(([opcode, op]) => [op, opcode]));

let rewrite: Rewriter | undefined;

function valueTypeOf(type: Type): ValueType {
  if (type.kind === "integer") return type.bits <= WIDEST ? integer(type.bits) : none;
  if (type.kind === "float") return isDoubleDouble(type) ? none : type.format;
  if (type.kind !== "vector" || type.length > MOST_LANES) return none;
  const element = valueTypeOf(type.element);
  return element === none ? none : vector(type.length, element);
}

function typeOf(type: ValueType): Type {
  if (type.lanes !== 0) return vectorType(type.lanes, typeOf(type.element));
  if (type.kind === "integer") return integerType(type.bits);
  return Object.values(FLOAT_TYPES).find(({ format }) => format === type)!;
}

function nodeWith(
  id: number,
  op: Op,
  type: ValueType,
  operands: readonly Node[],
  attribute: number,
  data: NodeData,
  flags: Flags,
): Node {
  return { id, op, type, operands, attribute, data, flags, chain: undefined, block: NO_BLOCK, position: NO_POSITION };
}

function opOf(instruction: Instruction): Op | undefined {
  if (instruction.opcode === "select") return Op.select;
  if (instruction.opcode !== "call") return LANEWISE_OPS.get(instruction.opcode);
  const op = intrinsicOf(instruction)?.op;
  return SEEN.includes(op) ? op : undefined;
}

export class View implements RuleContext {
  lastRule = "";
  /** By local. A node's id is its place in `#values`. */
  readonly #nodes: (Node | undefined)[];
  readonly #values: Value[] = [];
  readonly #constants = new Map<Type, Map<bigint, Node>>();

  constructor(readonly simplifier: Simplifier) {
    this.#nodes = listOf(simplifier.editor.localCount);
  }

  get b(): View {
    return this;
  }

  /** What the best rule makes of an instruction, if any applies. Later instructions see into it from now on. */
  applyRules(instruction: Instruction): Value | undefined {
    const op = opOf(instruction);
    const type = op === undefined ? none : valueTypeOf(instruction.type);
    if (type === none) return undefined;
    const start = instruction.opcode === "call" ? 1 : 0;
    const operands = listOf<Node>(op === Op.abs ? 1 : instruction.operands.length - start);
    for (let i = 0; i < operands.length; i++) operands[i] = this.#nodeOf(instruction.operands[start + i]);
    const isOpaque = operands[0].type === none;
    if (isOpaque && op !== Op.setcc) return undefined;
    const { result, indices, flags } = instruction as Computation;
    const id = this.#values.push(result!) - 1;
    const node = nodeWith(id, op!, type, operands, op === Op.setcc ? indices[0] : 0, undefined, flags);
    this.#remember(result!, node);
    const simpler = isOpaque ? undefined : (rewrite ??= compileRules(rulesForIr()))(node, this);
    return simpler && this.#values[simpler.id];
  }

  setFlags(local: Local, flags: Flags): void {
    const node: Draft<Node> | undefined = this.#nodes[local.index];
    if (node !== undefined) node.flags = flags;
  }

  usesOf(node: Node): number {
    return this.simplifier.isUsedOnce(this.#values[node.id]) ? 1 : 2;
  }

  allows(op: Op, type: ValueType): boolean {
    return type !== none && (op === Op.constant || op === Op.select || OPCODES.has(op) || MADE.includes(op));
  }

  constant(type: ValueType, bits: number | bigint): Node {
    return this.#nodeOf(constantOf(typeOf(type), BigInt(bits)));
  }

  node(op: Op, type: ValueType, nodes: readonly Node[], attribute = 0, _data?: NodeData, flags: Flags = 0): Node {
    const operands = nodes.map(({ id }) => this.#values[id]);
    return this.#nodeOf(this.#build(op, typeOf(type), operands, attribute, flags));
  }

  #build(op: Op, type: Type, operands: readonly Value[], attribute: number, flags: Flags): Value {
    const { simplifier } = this;
    if (op === Op.abs) return simplifier.intrinsic("abs", [operands[0], truthOf(BOOLEAN, false)]);
    if (MADE.includes(op)) return simplifier.intrinsic(Op[op], operands);
    if (op === Op.setcc) {
      return simplifier.compute(isFloatCondition(attribute) ? "fcmp" : "icmp", type, operands, 0, [attribute]);
    }
    return simplifier.compute(
      op === Op.select ? "select" : OPCODES.get(op) as Operation["opcode"],
      type,
      operands,
      flags,
    );
  }

  #remember({ index }: Local, node: Node): Node {
    while (this.#nodes.length <= index) this.#nodes.push(undefined);
    return this.#nodes[index] = node;
  }

  #nodeOf(value: Value): Node {
    const known = value.kind === "local" ? this.#nodes[value.index] : undefined;
    if (known !== undefined) return known;
    const type = valueTypeOf(value.type);
    const bits = type === none ? undefined : numberOf(value);
    if (bits !== undefined) return this.#constantNode(value, type, bits);
    const needed = type.kind === "integer" ? this.simplifier.bitsNeededBy(value) : 0;
    const node = nodeWith(this.#values.push(value) - 1, Op.parameter, type, NO_ITEMS, needed, undefined, 0);
    return value.kind === "local" ? this.#remember(value, node) : node;
  }

  #constantNode(value: Value, type: ValueType, bits: bigint): Node {
    let ofType = this.#constants.get(value.type);
    if (ofType === undefined) this.#constants.set(value.type, ofType = new Map());
    let node = ofType.get(bits);
    if (node === undefined) {
      node = nodeWith(this.#values.push(value) - 1, Op.constant, type, NO_ITEMS, 0, bits, 0);
      ofType.set(bits, node);
    }
    return node;
  }
}
