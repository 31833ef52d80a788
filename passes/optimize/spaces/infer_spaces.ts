/**
 * Turns generic accesses into those of the one space that their address points into, and marks the loads of
 * memory that nothing writes as invariant.
 *
 * Each node on the way from a cast to such an access gets a twin that does the same arithmetic within the space,
 * and each block parameter a twin parameter. Generic nodes that nothing else uses then die. A generic parameter
 * is its twin cast back, so that a loop steps only one of them.
 *
 * Ensures: no `OFFSET` or `UNWRITTEN` mark is left.
 *
 * @module
 */

import { type Access, internAccess, isPlain } from "../../../core/dag/access.ts";
import type { Simplifier } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Dag, Edge, Node } from "../../../core/dag/dag.ts";
import { isLeaf, isLoad, Op } from "../../../core/dag/op.ts";
import { Walk } from "../../../core/dag/walk.ts";
import { listOf } from "../../../core/support/tables.ts";
import {
  type AddressSpaces,
  FROM_GENERIC,
  GENERIC,
  OFFSET,
  TO_GENERIC,
  UNWRITTEN,
} from "../../../core/target/address_space.ts";
import { infersSpaces, type Lowering } from "../../../core/target/target.ts";
import { Origins, pointerOperands } from "./origins.ts";

/** A pointer just below the start of a space is negative there. */
const SIGNED: Partial<Record<Condition, Condition>> = {
  [Condition.ult]: Condition.slt,
  [Condition.ule]: Condition.sle,
  [Condition.ugt]: Condition.sgt,
  [Condition.uge]: Condition.sge,
};

export function inferSpaces(dag: Dag, lowering: Lowering, simplify?: Simplifier): Dag {
  if (!infersSpaces(lowering)) return dag;
  const addresses: Node[] = [];
  const compares: Node[] = [];
  for (const { nodes } of dag.blocks) {
    for (const node of nodes) {
      if (addressIndex(node) >= 0) addresses.push(node.operands[addressIndex(node)]);
      else if (node.op === Op.setcc && node.operands[0].type === lowering.pointer) compares.push(node);
    }
  }
  return new Inference(dag, simplify, lowering.target.addressSpaces!, addresses, compares).run();
}

/** Which operand the node follows or casts into a space, or -1. */
function addressIndex({ op }: Node): number {
  if (op === Op.store || op === Op.truncStore) return 1;
  return isLoad(op) || op === Op.atomicRmw || op === Op.cmpxchg || op === FROM_GENERIC ? 0 : -1;
}

class Inference extends Walk {
  readonly #origins: Origins;
  /** By id. */
  readonly #wantsTwin: Int32Array;
  readonly #twins: (Node | undefined)[];

  constructor(
    dag: Dag,
    simplify: Simplifier | undefined,
    readonly spaces: AddressSpaces,
    addresses: readonly Node[],
    compares: readonly Node[],
  ) {
    super(dag, simplify);
    const origins = new Origins(
      dag,
      spaces,
      addresses.concat(compares.flatMap((each) => each.operands)),
    );
    this.#origins = origins;
    const known = addresses.filter((address) => origins.spaceOf(address) !== undefined);
    const madeFrom = (node: Node): readonly Node[] => origins.sourcesOf(node);
    const isFollowed = origins.searchBack(known, madeFrom);
    const compared = compares.filter((compare) => this.#isWithinSpace(compare)).map(({ operands }) => operands)
      .filter((pair) => pair.some((side) => isFollowed[side.id] || madeFrom(side).some(({ id }) => isFollowed[id])));
    this.#wantsTwin = origins.searchBack(known.concat(compared.flat()), madeFrom);
    this.#twins = listOf(dag.idCount);
  }

  protected override enter(block: number): void {
    const { b } = this;
    const { parameters, nodes } = this.dag.blocks[block];
    const added: Node[] = [];
    b.position = nodes[0].position;
    parameters.forEach((parameter, i) => {
      if (!this.#wantsTwin[parameter.id]) return;
      const source = this.sourceOf(parameter, i);
      b.position = parameter.position;
      const own = b.parameter(block, parameter.type);
      b.position = nodes[0].position;
      const twin = source ? this.#twinOf(source) : own;
      this.#twins[parameter.id] = twin;
      const space = this.#exactSpaceOf(parameter);
      added.push(own);
      if (!source && space !== undefined) this.record(parameter, b.node(TO_GENERIC, twin.type, [twin], space));
    });
    if (added.length > 0 && b.block === block) b.setParameters(block, parameters.concat(added));
  }

  protected override argumentsOf(edge: Edge): Node[] {
    const values = super.argumentsOf(edge).slice();
    this.dag.blocks[edge.target].parameters.forEach(({ id }, i) => {
      if (this.#wantsTwin[id]) values.push(this.#twinOf(edge.arguments[i]));
    });
    return values;
  }

  protected override visit(old: Node): Node {
    const { op, operands } = old;
    if (op === Op.dynamicAlloca) {
      const address = this.keep(old);
      this.#twins[old.id] = this.#local(address);
      return address;
    }
    if (this.#wantsTwin[old.id]) this.#twins[old.id] = this.#makeTwin(old);
    if (op === OFFSET || op === UNWRITTEN) return this.replace(operands[0]);
    if (op === Op.setcc) return this.#compare(old);
    if (op === FROM_GENERIC) {
      return this.#exactSpaceOf(operands[0]) === old.attribute ? this.#twinOf(operands[0]) : this.keep(old);
    }
    if (op === TO_GENERIC && operands[0].op === FROM_GENERIC && operands[0].attribute === old.attribute) {
      return this.replace(operands[0].operands[0]);
    }
    return addressIndex(old) >= 0 ? this.#access(old) : this.keep(old);
  }

  #exactSpaceOf(node: Node): number | undefined {
    return this.#origins.mayBeNull(node) ? undefined : this.#origins.spaceOf(node);
  }

  #isWithinSpace({ operands: [left, right], attribute }: Node): boolean {
    const space = this.#exactSpaceOf(left);
    return space !== undefined && space === this.#exactSpaceOf(right) &&
      (attribute === Condition.eq || attribute === Condition.ne || attribute in SIGNED);
  }

  #twinOf(old: Node): Node {
    return isLeaf(old.op) ? this.#makeTwin(old) : this.#twins[old.id]!;
  }

  #makeTwin(old: Node): Node {
    const { b } = this;
    const { op, type, operands } = old;
    const passed = pointerOperands(old);
    if (op === TO_GENERIC) return this.replace(operands[0]);
    if (op === UNWRITTEN) return this.#twinOf(operands[0]);
    if (op === Op.slot) return this.#local(this.replace(old));
    // What is left of the roots is null or undefined, and is never followed.
    if (isLeaf(op)) return this.replace(old);
    return b.node(op, type, operands.map((each, i) => passed.includes(i) ? this.#twinOf(each) : this.replace(each)));
  }

  #local(address: Node): Node {
    return this.b.node(FROM_GENERIC, address.type, [address], this.spaces.local);
  }

  #compare(old: Node): Node {
    const { type, operands, attribute } = old;
    if (!operands.every(({ id }) => this.#wantsTwin[id]) || !this.#isWithinSpace(old)) return this.keep(old);
    const keepsOrder = this.#origins.spaceOf(operands[0]) === this.spaces.global;
    const condition = keepsOrder ? attribute : SIGNED[attribute as Condition] ?? attribute;
    return this.b.node(Op.setcc, type, operands.map((side) => this.#twinOf(side)), condition);
  }

  #access(old: Node): Node {
    const { op, type, operands, attribute } = old;
    const access = old.data as Access;
    const index = addressIndex(old);
    const address = operands[index];
    const found = access.addressSpace === GENERIC ? this.#origins.spaceOf(address) : undefined;
    const moves = found !== undefined && (isLoad(op) || !this.spaces.readOnly.includes(found));
    const invariant = access.invariant || isLoad(op) && isPlain(access) && this.#origins.isUnwritten(address);
    if (!moves && invariant === access.invariant) return this.keep(old);
    const changed = { ...access, addressSpace: moves ? found : access.addressSpace, invariant };
    const inputs = operands.map((each, i) => moves && i === index ? this.#twinOf(each) : this.replace(each));
    return this.b.node(op, type, inputs, attribute, op === Op.atomicRmw ? changed : internAccess(changed));
  }
}
