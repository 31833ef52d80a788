/**
 * The nodes that stand for the IR values of a function with scalable vectors. Such a vector is the list of its parts.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { holdsScalable, type Type } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import type { FunctionEntry, Lowering } from "../../../core/target/target.ts";
import { calleeOf } from "../build/calls.ts";
import { withoutTypes } from "../build/intrinsics/intrinsic.ts";
import { currentName } from "../build/intrinsics/rare/older.ts";
import { type Built, Values } from "../build/values.ts";
import { Builder } from "./builder.ts";
import type { Spread } from "./memory.ts";
import { buildOperation } from "./operations.ts";
import { partTypes } from "./parts.ts";

/** The name of the intrinsic that the instruction calls, without `llvm.` and the types. */
export function stemOf(instruction: Instruction | undefined): string | undefined {
  const callee = instruction?.opcode === "call" ? calleeOf(instruction as Call) : undefined;
  return callee?.isIntrinsic ? currentName(withoutTypes(callee.name.slice("llvm.".length))) : undefined;
}

export class ScalableValues extends Values {
  readonly s: Builder;
  /** How each `getelementptr` that gives a vector came by its addresses. */
  readonly spreads: Map<Value, Spread> = new Map();
  /** The fields of each vector that was loaded only to be deinterleaved. Such a vector has no nodes. */
  readonly fields: Map<Value, readonly Parts[]> = new Map();
  /** The instruction that gives each scalable vector, even before it is built. */
  readonly sources: Map<Value, Instruction> = new Map();
  readonly #users: Map<Value, Instruction[]> = new Map();
  readonly #postponed: Map<Value, () => Parts> = new Map();

  constructor(b: DagBuilder, lowering: Lowering, entry: FunctionEntry, body: Body) {
    super(b, lowering, entry, body);
    this.s = new Builder(b, lowering);
    for (const instruction of body.blocks.flatMap(({ instructions }) => instructions)) {
      if (instruction.result?.type.kind === "scalable") this.sources.set(instruction.result, instruction);
      for (const operand of instruction.operands) {
        if (operand.kind !== "local" || operand.type.kind !== "scalable") continue;
        if (!this.#users.has(operand)) this.#users.set(operand, []);
        this.#users.get(operand)!.push(instruction);
      }
    }
  }

  typeOf({ type }: { readonly type: Type }): ValueType {
    return this.lowering.layout.valueType(type);
  }

  /** An instruction is listed once for each operand that is this scalable vector. */
  usersOf(value: Value | undefined): readonly Instruction[] {
    return value && this.#users.get(value) || [];
  }

  override define(local: Local, built: Built, definition?: Instruction): void {
    if (local.type.kind === "scalable") {
      for (const part of built as Parts) this.s.addUses(part, this.usersOf(local).length);
    }
    super.define(local, built, definition);
  }

  /** The value is built by each user that turns out to need it. */
  postpone(local: Local, build: () => Parts): void {
    this.#postponed.set(local, build);
  }

  /** Only a scalable vector of one part has a node. */
  override node(value: Value): Node {
    if (!holdsScalable(value.type)) return super.node(value);
    const [part, ...others] = this.members(value);
    if (others.length > 0) {
      refuse(`Cannot compile ${printType(value.type)} here: it needs several registers`, this.b.position);
    }
    return part;
  }

  override members(value: Value): readonly Node[] {
    if (!holdsScalable(value.type)) return super.members(value);
    if (value.kind === "local") return this.#postponed.get(value)?.() ?? super.node(value) as Built as Parts;
    if (value.kind === "aggregate") return value.members.flatMap((member) => this.members(member));
    if (value.kind === "expression") return buildOperation(this, value.operation);
    return partTypes(value.type, this.lowering, this.b.position)
      .map((type) => type.kind === "scalable" ? this.s.constant(type, 0) : this.b.constant(type, 0));
  }
}
