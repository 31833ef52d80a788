/**
 * Gives DWARF for the IR's values at the cursor's point.
 *
 * A value that has no register there is _salvaged_: computed again from its operands, if those have one. They dominate
 * it, so they are still the ones that it was made from.
 *
 * @module
 */

import { Condition, isSignedCondition, unsignedCondition } from "../../../core/dag/condition.ts";
import { totalBits } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { type DataLayout, offsetsOf } from "../../../core/ir/layout.ts";
import { holdsScalable } from "../../../core/ir/type.ts";
import type { Global, Module } from "../../../core/ir/module.ts";
import type { Constant, Operation, Value } from "../../../core/ir/value.ts";
import { bankOf, FIRST_VIRTUAL, type Register } from "../../../core/machine/register.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import { DW_OP } from "../../emit/dwarf/constants.ts";
import { isEmitted } from "../../emit/globals.ts";
import type { FramePlace, LocationExpression, Part, Place } from "../places.ts";
import type { Cursor } from "./cursor.ts";
import type { Steps } from "./steps.ts";
import { isArithmetic, type Term, term, Terms } from "./terms.ts";
import { canSalvage, type Findings, SALVAGE_DEPTH } from "./wanted.ts";

/** In bits. */
const WIDEST_LITERAL = 2048;

const COMPARISONS: ReadonlyMap<Condition, number> = new Map([
  [Condition.eq, DW_OP.eq],
  [Condition.ne, DW_OP.ne],
  [Condition.ugt, DW_OP.gt],
  [Condition.uge, DW_OP.ge],
  [Condition.ult, DW_OP.lt],
  [Condition.ule, DW_OP.le],
]);

export function frameAddress({ base, realigned, offset }: FramePlace, added: number): number[] {
  if (realigned) {
    const start = [
      DW_OP.fbreg,
      ...signedLeb(realigned.offset),
      DW_OP.consts,
      ...signedLeb(-realigned.align),
      DW_OP.and,
    ];
    return [...start, DW_OP.consts, ...signedLeb(offset + added), DW_OP.plus];
  }
  return base === undefined ? [DW_OP.fbreg, ...signedLeb(offset + added)] : inRegister(base, offset + added);
}

const registerLocations: LocationExpression[] = [];

function registerLocation(number: number): LocationExpression {
  return registerLocations[number] ??= number < 32 ? [DW_OP.reg0 + number] : [DW_OP.regx, ...unsignedLeb(number)];
}

function inRegister(number: number, added: number): number[] {
  const operation = number < 32 ? [DW_OP.breg0 + number] : [DW_OP.bregx, ...unsignedLeb(number)];
  return added === 0 ? operation.concat(0) : operation.concat(signedLeb(added));
}

const globalsByName = new WeakMap<Module, ReadonlyMap<string, Global>>();

function globalsOf(module: Module): ReadonlyMap<string, Global> {
  if (!globalsByName.has(module)) globalsByName.set(module, new Map(module.globals.map((each) => [each.name, each])));
  return globalsByName.get(module)!;
}

export class Values {
  readonly terms: Terms;
  private readonly layout: DataLayout;

  constructor(
    private readonly steps: Steps,
    private readonly cursor: Cursor,
    private readonly findings: Findings,
    private readonly lowering: NativeLowering,
  ) {
    this.layout = lowering.layout;
    this.terms = new Terms(lowering.pointer.bits);
  }

  widthOf({ type }: Value): number {
    if (holdsScalable(type)) return 0;
    const isAggregate = type.kind === "struct" || type.kind === "array";
    return isAggregate ? 8 * this.layout.sizeOf(type) : totalBits(this.layout.valueType(type));
  }

  partsOf(value: Value): readonly Part[] {
    if (value.kind === "local") return this.findings.followed.partsOf(value);
    if (holdsScalable(value.type)) return [];
    const bits = value.kind === "metadata" || value.kind === "asm" ? undefined : this.#bitsOf(value);
    return bits === undefined ? [] : [{ offset: 0, width: this.widthOf(value), carrier: { kind: "constant", bits } }];
  }

  #bitsOf(constant: Constant): bigint | undefined {
    if (constant.kind === "scalar") return constant.value;
    if (constant.kind === "zero") return 0n;
    if (constant.kind !== "aggregate" || constant.type.kind !== "vector") return undefined;
    const lanes = this.layout.littleEndian ? constant.members.toReversed() : constant.members;
    const width = this.widthOf(lanes[0]);
    let bits = 0n;
    for (const lane of lanes) {
      const own = this.#bitsOf(lane);
      if (own === undefined) return undefined;
      bits = bits << BigInt(width) | BigInt.asUintN(width, own);
    }
    return bits;
  }

  /** The value, or as many of its low bits as the stack holds. */
  termOf(value: Value, depth = SALVAGE_DEPTH): Term | undefined {
    const home = value.kind === "local" ? this.findings.followed.homeOf(value) : undefined;
    const place = home === undefined ? undefined : this.findings.whereabouts.slotPlace(home);
    const { wordBits } = this.terms;
    if (place !== undefined) return this.terms.loaded(term(frameAddress(place, 0), wordBits), wordBits / 8);
    return this.termOfParts(this.partsOf(value), 0, this.widthOf(value)) ?? this.salvage(value, depth);
  }

  salvage(value: Value, depth = SALVAGE_DEPTH): Term | undefined {
    if (value.kind === "global") return this.#symbol(value.global.name, 0n);
    if (value.kind === "expression") return this.#compute(value.operation, depth);
    const definition = value.kind === "local" ? this.steps.definitions[value.index] : undefined;
    return definition === undefined ? undefined : this.#compute(definition, depth);
  }

  #compute(operation: Instruction | Operation, depth: number): Term | undefined {
    if (depth === 0 || !canSalvage(operation) || !this.steps.spend(1)) return undefined;
    const { terms } = this;
    const { opcode, operands, type } = operation;
    const first = this.termOf(operands[0], depth - 1);
    if (first === undefined || operands[0].type.kind === "vector") return undefined;
    if (isArithmetic(opcode)) return terms.binary(opcode, first, this.termOf(operands[1], depth - 1));
    if (opcode === "icmp") {
      const [condition] = operation.indices;
      const comparison = COMPARISONS.get(unsignedCondition(condition))!;
      return terms.compared(comparison, first, this.termOf(operands[1], depth - 1), isSignedCondition(condition));
    }
    if (opcode !== "getelementptr") {
      return terms.resized(first, this.layout.valueType(type).bits, opcode === "sext" ? "sign" : "zero");
    }
    const { constant, scaled } = offsetsOf(operation, this.layout);
    let address = terms.plus(first, constant);
    for (const { index, stride } of scaled) {
      const count = terms.resized(this.termOf(index, depth - 1), first.width, "sign");
      const offset = stride === 1 ? count : terms.binary("mul", count, terms.constant(BigInt(stride), 0));
      address = terms.binary("add", address, offset);
    }
    return address;
  }

  /** The `width` bits from `offset` on, or as many of them as the stack holds, if one part has those. */
  termOfParts(parts: readonly Part[], offset: number, width: number): Term | undefined {
    const needed = Math.min(width, this.terms.wordBits);
    const part = parts.find((part) => part.offset <= offset && offset + needed <= part.offset + part.width);
    if (part === undefined) return undefined;
    const { carrier } = part;
    if (carrier.kind === "constant" && offset + width <= part.offset + part.width) {
      return this.terms.constant(carrier.bits >> BigInt(offset - part.offset), width);
    }
    const low = this.terms.field(this.#termOfPart(part), offset - part.offset, needed);
    return low === undefined || needed === width ? low : term(low.code, width);
  }

  #termOfPart({ carrier, width: whole }: Part): Term | undefined {
    const { terms } = this;
    const width = Math.min(whole, terms.wordBits);
    if (carrier.kind === "constant") return terms.constant(carrier.bits, width);
    if (carrier.kind === "symbolAddress") return this.#symbol(carrier.symbol, carrier.offset);
    if (carrier.kind === "slotAddress") {
      const isGone = this.findings.followed.historyOf(carrier.slot)?.isPromoted;
      const slot = isGone ? undefined : this.findings.whereabouts.slotPlace(carrier.slot);
      return slot && term(frameAddress(slot, carrier.offset), width);
    }
    const place = this.#placeOf(carrier.register);
    if (place === undefined) return undefined;
    if (place.kind === "register") {
      return this.#isGeneral(carrier.register) ? term(inRegister(place.number, 0), width) : undefined;
    }
    if (!this.layout.littleEndian && !place.isAtEnd) return undefined;
    const bytes = Math.min(place.bytes, terms.wordBits / 8);
    const address = term(frameAddress(place, place.isAtEnd ? place.bytes - bytes : 0), terms.wordBits);
    return term(terms.loaded(address, bytes)!.code, width);
  }

  #symbol(name: string, offset: bigint): Term | undefined {
    const global = globalsOf(this.lowering.module).get(name);
    // To mention what the module does not define would change what it must be linked with.
    if (global === undefined || !isEmitted(global) || global.threadLocal || global.kind === "ifunc") return undefined;
    const symbol = this.lowering.target.format.symbolName(global);
    return this.terms.plus(term([DW_OP.addr, { symbol, offset: 0n }], this.terms.wordBits), offset);
  }

  #placeOf(register: Register): Place | undefined {
    return this.cursor.find(this.findings.whereabouts.placesOf(register))?.place;
  }

  /** Debuggers compute only with those. */
  #isGeneral(register: Register): boolean {
    const { bank } = this.findings.virtuals[register - FIRST_VIRTUAL].class;
    return bank === bankOf(this.lowering.target.machine.registers.stackPointer);
  }

  /** A location that has the part's `width` bits, from its bit `skipped` on. Unless it `isAlone`, it will be a piece. */
  locationOf(part: Part, skipped: number, width: number, isAlone = false): LocationExpression | undefined {
    const { carrier } = part;
    if (carrier.kind === "constant") return this.#literal(carrier.bits >> BigInt(skipped), width);
    if (carrier.kind === "register") {
      const place = this.#placeOf(carrier.register);
      if (place === undefined) return undefined;
      const { littleEndian } = this.layout;
      // On big-endian machines, a float lies at the start of a wider register and an integer at its end. gdb takes
      // any piece from the end.
      const isPlain = littleEndian || this.#isGeneral(carrier.register);
      if (place.kind === "register" && skipped === 0 && (isPlain || width === part.width && (width >= 64 || isAlone))) {
        return registerLocation(place.number);
      }
      if (place.kind === "frame" && (skipped | width) % 8 === 0 && skipped + width <= 8 * place.bytes) {
        if (littleEndian) return frameAddress(place, skipped / 8);
        return frameAddress(place, (place.isAtEnd ? place.bytes : part.width / 8) - (skipped + width) / 8);
      }
    }
    return this.asValue(this.terms.field(this.#termOfPart(part), skipped, width));
  }

  asValue(value: Term | undefined): LocationExpression | undefined {
    return value && [...value.code, DW_OP.stack_value];
  }

  #literal(bits: bigint, width: number): LocationExpression | undefined {
    if (width <= this.terms.wordBits) return this.asValue(this.terms.constant(bits, width));
    if (width > WIDEST_LITERAL) return undefined;
    const bytes = Array.from({ length: width + 7 >> 3 }, (_, i) => Number(bits >> BigInt(8 * i) & 0xffn));
    return [DW_OP.implicit_value, ...unsignedLeb(bytes.length), ...this.layout.littleEndian ? bytes : bytes.reverse()];
  }
}
