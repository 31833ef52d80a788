/**
 * Puts the inputs of inline assembly in their places, and later fetches the outputs from theirs.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, integer, none, storeBytes, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import { NO_REGISTER, type Register } from "../../../../core/machine/register.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { PlacedOperand, RegisterPair } from "../../../../core/target/inline_assembly.ts";
import type { Values } from "../values.ts";
import type { AssemblyOperand } from "./constraints.ts";
import { FormOperands } from "./operands.ts";
import { asSymbol, carrierOf, type Place } from "./places.ts";
import type { StackOperands } from "./stack.ts";

const UNALIGNED = plainAccess(1);

/** The same low bits in another type. */
function convert(b: DagBuilder, value: Node, type: ValueType, extension: Op = Op.anyext): Node {
  if (totalBits(value.type) === totalBits(type)) return b.reinterpret(value, type);
  const bits = b.reinterpret(value, integer(totalBits(value.type)));
  return b.reinterpret(b.resize(bits, integer(totalBits(type)), value.type === i1 ? Op.zext : extension), type);
}

/** The registers that the place leaves no choice about. */
function askedFor(place: Place): readonly Register[] {
  if (place.kind === "pair") return place.pairs.length === 1 ? place.pairs[0] : [];
  return place.kind === "register" && place.among?.length === 1 ? place.among : [];
}

export class Binding {
  readonly collected: FormOperands;
  readonly placed: (PlacedOperand | undefined)[] = [];
  /** The lines that turn flags into outputs. */
  readonly conditions: string[] = [];
  /** By operand: where one in memory is. */
  readonly #addresses: Node[] = [];
  /** By output that is nowhere: the input tied to it, which nothing can have changed. */
  readonly #unchanged: Node[] = [];
  /** By output that takes two registers: those. */
  readonly #pairs: RegisterPair[] = [];

  /** An operand in memory that is among `asSymbols` is placed as its symbol, if it has one. */
  constructor(
    readonly values: Values,
    readonly operands: readonly AssemblyOperand[],
    private readonly places: readonly Place[],
    clobbered: readonly Register[],
    private readonly asSymbols: ReadonlySet<number>,
    private readonly stack: StackOperands,
  ) {
    const spokenFor = [...clobbered, ...places.flatMap(askedFor)];
    this.collected = new FormOperands(values.lowering.target, spokenFor, values.b.position);
    operands.forEach((operand, i) => operand.isOutput && this.#define(i));
    for (const register of clobbered) this.collected.clobber(register);
    operands.forEach((operand, i) => {
      if (!stack.holds(i)) this.placed[i] ??= this.#read(i);
      else if (!operand.isOutput) stack.setInput(i, this.#input(operand));
    });
    this.collected.checkRoom();
  }

  results(assembly: Node): Node[] {
    const { b } = this.values;
    // The allocator must hear of the results before anything else runs.
    const received = this.operands.map((operand, i) => operand.isOutput ? this.#receive(assembly, i) : []);
    const popped = this.stack.pop();
    const outputs = this.operands.filter(({ isOutput }) => isOutput).map(({ type, address }, i) => {
      if (this.stack.holds(i)) return popped.get(i)!;
      if (received[i].length > 0) return this.#uncarry(this.#join(received[i]), type);
      if (address) return this.#unchanged[i];
      return this.places[i].kind === "memory"
        ? b.load(type, this.#addresses[i], UNALIGNED)
        : this.#unchanged[i] ?? b.constant(type, 0);
    });
    outputs.forEach((value, i) => {
      const { address } = this.operands[i];
      if (address && value) b.store(value, address, UNALIGNED);
    });
    return outputs.filter((_, i) => !this.operands[i].address);
  }

  /** The values of an output's registers. */
  #receive(assembly: Node, output: number): Node[] {
    const { b, lowering: { pointer } } = this.values;
    const place = this.places[output];
    const placed = this.placed[output];
    if (placed?.kind !== "register") return [];
    if (place.kind === "register") return [b.node(Op.result, place.carrier, [assembly], placed.index)];
    return [placed.index, placed.second!].map((index) => b.node(Op.result, pointer, [assembly], index));
  }

  #define(number: number): void {
    const { collected } = this;
    const place = this.places[number];
    const { type, isEarly } = this.operands[number];
    const bits = totalBits(type);
    if (place.kind === "pair") {
      const pair = collected.pinPair(place.pairs);
      const [index, second] = pair.map((fixed) => collected.define(this.values.lowering.pointer, fixed, isEarly));
      this.#pairs[number] = pair;
      this.placed[number] = { kind: "register", index, second, bank: place.bank, bits, fixed: pair[0] };
    } else if (place.kind === "register") {
      const fixed = collected.pin(place);
      const index = collected.define(place.carrier, fixed, isEarly, place.narrowed);
      this.placed[number] = { kind: "register", index, bank: place.bank, bits, fixed, modifier: place.modifier };
      if (place.setBy) this.conditions.push(place.setBy(index));
    }
  }

  #read(number: number): PlacedOperand | undefined {
    const { collected } = this;
    const place = this.places[number];
    const operand = this.operands[number];
    const bits = totalBits(operand.type);
    switch (place.kind) {
      case "nowhere":
      case "stacked":
        return undefined;
      case "constant":
        return place;
      case "symbol":
        return this.#name(place);
      case "address":
      case "memory": {
        const address = place.kind === "address" ? operand.value! : operand.address ?? this.#temporary(operand);
        const { space } = operand;
        const symbol = this.asSymbols.has(number) && space === undefined ? asSymbol(address) : undefined;
        this.#addresses[number] = address;
        if (symbol) return this.#name(symbol);
        const { addresses } = this.values.lowering.target.inlineAssembly!;
        return { kind: "memory", index: collected.read(address, NO_REGISTER, addresses), space };
      }
      case "register": {
        const fixed = collected.pin(place);
        const index = collected.read(this.#carry(this.#input(operand), place.carrier), fixed, place.narrowed);
        return { kind: "register", index, bank: place.bank, bits, fixed, modifier: place.modifier };
      }
      case "pair": {
        const pair = collected.pinPair(place.pairs);
        const [index, second] = this.#readPair(this.#input(operand), pair);
        return { kind: "register", index, second, bank: place.bank, bits, fixed: pair[0] };
      }
      case "tied":
        return this.#tie(this.#input(operand), place.output);
    }
  }

  /** How many bits of its carrier lie below a float or a vector that is narrower. */
  #gapBelow(type: ValueType, carrier: ValueType): number {
    const isAtTop = this.values.lowering.target.legality.classes.get(carrier)?.fillsFromTop;
    return isAtTop && (type.kind === "float" || type.lanes > 0) ? totalBits(carrier) - totalBits(type) : 0;
  }

  #uncarry(held: Node, type: ValueType): Node {
    const { b } = this.values;
    const gap = this.#gapBelow(type, held.type);
    return convert(b, gap > 0 ? b.binary(Op.lshr, convert(b, held, integer(totalBits(held.type))), gap) : held, type);
  }

  #carry(value: Node, carrier: ValueType): Node {
    const { b, lowering: { target } } = this.values;
    const bits = totalBits(value.type);
    const gap = this.#gapBelow(value.type, carrier);
    if (gap > 0) return b.reinterpret(b.binary(Op.shl, convert(b, value, integer(bits + gap)), gap), carrier);
    const isBoxed = target.inlineAssembly!.boxesFloats && carrier.kind === "float" && bits < carrier.bits;
    if (!isBoxed) return convert(b, value, carrier);
    return b.reinterpret(b.binary(Op.or, convert(b, value, integer(carrier.bits)), -1n << BigInt(bits)), carrier);
  }

  #name({ symbol, offset }: Extract<Place, { kind: "symbol" }>): PlacedOperand {
    const { b, lowering: { pointer } } = this.values;
    return { kind: "symbol", index: this.collected.name(b.leaf(Op.symbol, pointer, offset, symbol.data)) };
  }

  /** Gives the indices of the two uses. */
  #readPair(value: Node, pair: RegisterPair): number[] {
    const { b, lowering: { pointer, layout } } = this.values;
    const whole = convert(b, value, integer(2 * pointer.bits), Op.zext);
    const words = [whole, b.binary(Op.lshr, whole, pointer.bits)].map((word) => b.resize(word, pointer));
    return (layout.littleEndian ? words : words.toReversed()).map((word, i) => this.collected.read(word, pair[i]));
  }

  /** The value of one register, or of a pair. */
  #join(words: readonly Node[]): Node {
    if (words.length === 1) return words[0];
    const { b, lowering: { pointer, layout } } = this.values;
    const inOrder = layout.littleEndian ? words : words.toReversed();
    const [low, high] = inOrder.map((word) => b.resize(word, integer(2 * pointer.bits)));
    return b.binary(Op.or, low, b.binary(Op.shl, high, pointer.bits));
  }

  #tie(input: Node, output: number): PlacedOperand | undefined {
    const { b, lowering: { target } } = this.values;
    const placed = this.placed[output];
    const { type } = this.operands[output];
    const fitted = type === none ? input : convert(b, input, type, Op.zext);
    if (!placed) this.#unchanged[output] = fitted;
    else if (placed.kind !== "register") b.store(fitted, this.#addresses[output], UNALIGNED);
    else if (placed.second !== undefined) this.#readPair(fitted, this.#pairs[output]);
    else {
      const wider = totalBits(input.type) > totalBits(type) ? input : fitted;
      const carrier = carrierOf(wider.type, placed.bank, target.legality) ??
        refuse(`Cannot tie a value of type ${input.type.name} to a register in this inline assembly`, b.position);
      this.collected.readTied(this.#carry(wider, carrier), placed.index);
      return { ...placed, bits: totalBits(input.type) };
    }
    return placed;
  }

  #input({ value, address, type, constraint }: AssemblyOperand): Node {
    const { b } = this.values;
    if (type === none) {
      refuse(`Cannot meet the inline assembly constraint "${constraint}" for this operand`, b.position);
    }
    return value ?? b.load(type, address!, UNALIGNED);
  }

  #temporary({ type, value }: AssemblyOperand): Node {
    const { b, lowering: { layout, pointer } } = this.values;
    const align = layout.alignOfValue(type);
    const slot = b.newSlot(pointer, { kind: "local", size: storeBytes(type), align, offset: 0 });
    if (value) b.store(value, slot, plainAccess(align));
    return slot;
  }
}
