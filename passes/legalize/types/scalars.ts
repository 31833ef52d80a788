/**
 * How illegal scalars are held, and the means to get at their parts.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { asInteger, integer, type ValueType } from "../../../core/dag/value_type.ts";
import { alignUp, lowMask } from "../../../core/support/bits.ts";
import type { Legality } from "../../../core/target/legality.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { booleanType, legalIntegers } from "../actions.ts";
import { isStandIn, partsOf, type PartSource, type Representation, standIn } from "./stand_in.ts";

/** A node is lowered for the last of these that its type or an operand's needs. */
export enum Treatment {
  legal,
  /** An integer of several words is a list of limbs, the least significant first. */
  expand,
  /** Any other integer lies in the low bits of a wider one. */
  promote,
  /** A float is the integer with its bits. */
  soften,
}

/** What the spare bits of a promoted integer hold. Both may be true at once. */
export enum Extension {
  any = 0,
  zero = 1,
  sign = 2,
}

/** By type id, filled on demand. */
const treatments = new WeakMap<Legality, (Treatment | undefined)[]>();

export class Scalars implements Representation {
  readonly boolean: ValueType;
  /** The widest legal integer. */
  readonly word: ValueType;
  readonly #integers: readonly ValueType[];
  readonly #treatments: (Treatment | undefined)[];

  constructor(readonly b: DagBuilder, readonly lowering: Lowering) {
    const { legality } = lowering.target;
    if (!treatments.has(legality)) treatments.set(legality, []);
    this.#treatments = treatments.get(legality)!;
    this.#integers = legalIntegers(legality);
    this.boolean = booleanType(legality);
    this.word = this.#integers.at(-1)!;
  }

  treatmentOf(type: ValueType): Treatment {
    return this.#treatments[type.id] ??= this.#choose(type);
  }

  /** The last treatment that the node's type or an operand's needs. */
  treatmentFor({ type, operands }: Node): Treatment {
    const treatments = this.#treatments;
    let last = treatments[type.id] ?? this.treatmentOf(type);
    for (let i = 0; i < operands.length; i++) {
      const treatment = treatments[operands[i].type.id] ?? this.treatmentOf(operands[i].type);
      if (treatment > last) last = treatment;
    }
    return last;
  }

  #choose(type: ValueType): Treatment {
    if (type.kind === "none" || this.lowering.target.legality.classes.has(type)) return Treatment.legal;
    if (type.kind === "float") return Treatment.soften;
    return type.bits % this.word.bits === 0 ? Treatment.expand : Treatment.promote;
  }

  isLegal(type: ValueType): boolean {
    return this.treatmentOf(type) === Treatment.legal;
  }

  /** The type that a promoted integer lies in. */
  widerType({ bits }: ValueType): ValueType {
    const integers = this.#integers;
    for (let i = 0; i < integers.length; i++) if (integers[i].bits > bits) return integers[i];
    return integer(alignUp(bits, this.word.bits));
  }

  /** The extensions of a promoted integer that cost nothing. */
  extensionOf(value: Node): Extension {
    return isStandIn(value) ? value.attribute : Extension.zero | Extension.sign;
  }

  /** A promoted integer in its wider type. Any other value is returned as it is. */
  widen(value: Node, extension: Extension): Node {
    if (this.treatmentOf(value.type) !== Treatment.promote) return value;
    const { b } = this;
    const { bits } = value.type;
    if (!isStandIn(value)) {
      const constant = value.data as bigint | undefined ?? 0n;
      const unsigned = extension === Extension.zero || extension === Extension.any && bits === 1;
      return b.constant(this.widerType(value.type), unsigned ? BigInt.asUintN(bits, constant) : constant);
    }
    const wide = value.operands[0];
    if (extension === Extension.any || value.attribute & extension) return wide;
    if (extension === Extension.zero) return b.binary(Op.and, wide, lowMask(bits));
    if (bits === 1 && value.attribute & Extension.zero) return b.binary(Op.sub, b.constant(wide.type, 0), wide);
    return b.node(Op.sextInReg, wide.type, [wide], bits);
  }

  /** The limbs of an expanded integer; a legal one is its own. */
  limbsOf(value: Node): readonly Node[] {
    if (isStandIn(value)) return value.operands;
    if (this.isLegal(value.type)) return [value];
    const { b, word } = this;
    const limbs = new Array<Node>(value.type.bits / word.bits);
    if (value.op === Op.undef) return limbs.fill(b.leaf(Op.undef, word));
    // Most constants are small, such as a shift's count, and their other limbs only repeat the sign.
    let rest = value.data as bigint;
    let count = 0;
    for (; count < limbs.length && rest !== 0n && rest !== -1n; count++) {
      limbs[count] = b.constant(word, rest);
      rest >>= BigInt(word.bits);
    }
    return count < limbs.length ? limbs.fill(b.constant(word, rest), count) : limbs;
  }

  /** The bits of a float, softened or not. */
  bitsOf(value: Node): Node {
    const type = asInteger(value.type);
    if (isStandIn(value)) return value.operands[0];
    if (value.op === Op.constant || value.op === Op.undef) return this.b.leaf(value.op, type, 0, value.data);
    return this.b.node(Op.bitcast, type, [value]);
  }

  /** The float, softened or not, with these bits. */
  floatOf(type: ValueType, bits: Node): Node {
    return this.isLegal(type) ? this.b.node(Op.bitcast, type, [bits]) : standIn(type, [bits]);
  }

  disassemble(value: Node, parts: Node[]): void {
    switch (this.treatmentOf(value.type)) {
      case Treatment.legal:
        return void parts.push(value);
      case Treatment.expand:
        return void parts.push(...this.limbsOf(value));
      case Treatment.promote:
        return this.disassemble(this.widen(value, Extension.zero), parts);
      case Treatment.soften:
        return this.disassemble(this.bitsOf(value), parts);
    }
  }

  assemble(type: ValueType, next: PartSource, knownBits = 0): Node {
    switch (this.treatmentOf(type)) {
      case Treatment.legal:
        return next(type, knownBits);
      case Treatment.expand:
        return standIn(type, Array.from({ length: type.bits / this.word.bits }, () => next(this.word, 0)));
      case Treatment.promote:
        return standIn(type, [this.assemble(this.widerType(type), next, type.bits)], Extension.zero);
      case Treatment.soften:
        return standIn(type, [this.assemble(asInteger(type), next)]);
    }
  }

  /** `doWhile` over values of any scalar types. */
  repeat(initial: readonly Node[], body: Parameters<typeof doWhile>[2]): readonly Node[] {
    const valuesOf = (parts: readonly Node[]): readonly Node[] => {
      let taken = 0;
      return initial.map((value) => this.assemble(value.type, () => parts[taken++]));
    };
    return valuesOf(doWhile(this.b, partsOf(this, initial), (parts) => {
      const { next, again } = body(valuesOf(parts));
      return { next: partsOf(this, next), again };
    }));
  }

  /** A legal boolean. */
  compare(condition: Condition, left: Node, right: Node | number | bigint): Node {
    const second = typeof right === "object" ? right : this.b.constant(left.type, right);
    return this.b.node(Op.setcc, this.boolean, [left, second], condition);
  }

  isNegative(value: Node): Node {
    return this.compare(Condition.slt, value, 0);
  }

  select(condition: Node, whenTrue: Node, whenFalse: Node): Node {
    return whenTrue === whenFalse ? whenTrue : this.b.node(Op.select, whenTrue.type, [condition, whenTrue, whenFalse]);
  }

  shift(op: Op.shl | Op.lshr | Op.ashr, value: Node, count: number): Node {
    return count === 0 ? value : this.b.binary(op, value, count);
  }
}
