/**
 * Inline assembly becomes one `assembly` node, whose form has the template for its syntax and the
 * constraints for its operands. Constants are written into the text, and memory is reached through a
 * register that holds its address.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, integer, none, storeBytes, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { InlineAssembly } from "../../../../core/ir/value.ts";
import { form } from "../../../../core/machine/form.ts";
import { NO_REGISTER, type Register } from "../../../../core/machine/register.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { AssemblyRules, PlacedOperand } from "../../../../core/target/inline_assembly.ts";
import type { Values } from "../values.ts";
import { type AssemblyOperand, readConstraints } from "./constraints.ts";
import { FormOperands } from "./operands.ts";
import { carrierOf, choosePlaces, type Place } from "./places.ts";
import { mostBytes, readTemplate, type TemplatePart } from "./template.ts";

const UNALIGNED = plainAccess(1);

export function buildAssembly(values: Values, call: Call, assembly: InlineAssembly): readonly Node[] {
  const { b, lowering } = values;
  const { target } = lowering;
  const { position } = call;
  const rules = target.inlineAssembly ?? refuse(`Cannot compile inline assembly for ${target.name}`, position);
  const pieces = readTemplate(assembly, values.assemblyCount++, lowering, position);
  const { operands, clobbers } = readConstraints(values, call, assembly.constraints);
  const costs = clobbers.map((name) =>
    name === "memory" ? "nothing" : rules.clobbered(name) ??
      refuse(`Cannot compile inline assembly that clobbers "${name}": it is reserved or unknown`, position)
  );
  const clobbered = [...new Set(costs.filter((cost) => typeof cost === "number"))];
  const named = new Set(pieces.flatMap((piece) => typeof piece === "string" ? [] : [piece.operand]));
  const isBlank = assembly.template.trim() === "";
  const { legality } = target;
  const places = choosePlaces(operands, { rules, legality, named, isBlank, clobberCount: clobbered.length, position })
    .map((place) =>
      rules.word && place.kind === "register" && place.carrier.kind === "integer"
        ? { ...place, carrier: rules.word }
        : place
    );

  const binding = new Binding(values, operands, places, clobbered);
  const syntax = isBlank ? "" : fillTemplate(pieces, binding.placed, assembly.intelDialect, rules, values);
  const text = [syntax, ...binding.conditions].join("\n");
  const node = b.node(Op.assembly, none, binding.collected.nodes, 0, {
    form: form(text, binding.collected.specs, {
      isInlineAssembly: true,
      writesFlags: true,
      // Even an empty set tells a peephole that it does not see all that happens.
      clobbers: [],
      control: assembly.alignsStack || costs.includes("call") ? "call" : undefined,
      size: mostBytes(text, lowering),
    }),
  });
  return binding.results(node);
}

function fillTemplate(
  pieces: readonly TemplatePart[],
  placed: readonly (PlacedOperand | undefined)[],
  isIntel: boolean,
  { spell, intel }: AssemblyRules,
  { b: { position } }: Values,
): string {
  const text = pieces.map((piece) => {
    if (typeof piece === "string") return piece;
    const { operand, modifier } = piece;
    const found = placed[operand] ?? refuse(`This inline assembly has no operand ${operand}`, position);
    return spell(found, modifier, isIntel) ??
      refuse(`Cannot apply the modifier "${modifier}" to operand ${operand} of this inline assembly`, position);
  }).join("");
  if (!isIntel) return text;
  const [enter, leave] = intel ?? refuse("Cannot compile inline assembly in Intel's syntax on this target", position);
  return `${enter}\n${text}\n${leave}`;
}

/** The same low bits in another type. */
function convert(b: DagBuilder, value: Node, type: ValueType, extension: Op = Op.anyext): Node {
  if (totalBits(value.type) === totalBits(type)) return b.reinterpret(value, type);
  const bits = b.reinterpret(value, integer(totalBits(value.type)));
  return b.reinterpret(b.resize(bits, integer(totalBits(type)), value.type === i1 ? Op.zext : extension), type);
}

/** Puts the inputs in their places, and later fetches the outputs from theirs. */
class Binding {
  readonly collected: FormOperands;
  readonly placed: (PlacedOperand | undefined)[] = [];
  /** The lines that turn flags into outputs. */
  readonly conditions: string[] = [];
  /** By operand: where one in memory is. */
  readonly #addresses: Node[] = [];
  /** By output that is nowhere: the input tied to it, which nothing can have changed. */
  readonly #unchanged: Node[] = [];

  constructor(
    readonly values: Values,
    readonly operands: readonly AssemblyOperand[],
    readonly places: readonly Place[],
    clobbered: readonly Register[],
  ) {
    const byName = places.flatMap((place) => place.kind === "register" && place.among?.length === 1 ? place.among : []);
    this.collected = new FormOperands(values.lowering.target, [...clobbered, ...byName], values.b.position);
    operands.forEach((operand, i) => operand.isOutput && this.#define(i));
    for (const register of clobbered) this.collected.clobber(register);
    operands.forEach((_, i) => this.placed[i] ??= this.#read(i));
    this.collected.checkRoom();
  }

  results(assembly: Node): Node[] {
    const { b } = this.values;
    const outputs = this.operands.filter(({ isOutput }) => isOutput).map(({ type, address }, i) => {
      const place = this.places[i];
      const placed = this.placed[i];
      if (place.kind === "register" && placed?.kind === "register") {
        return convert(b, b.node(Op.result, place.carrier, [assembly], placed.index), type);
      }
      if (address) return this.#unchanged[i];
      return place.kind === "memory"
        ? b.load(type, this.#addresses[i], UNALIGNED)
        : this.#unchanged[i] ?? b.constant(type, 0);
    });
    outputs.forEach((value, i) => {
      const { address } = this.operands[i];
      if (address && value) b.store(value, address, UNALIGNED);
    });
    return outputs.filter((_, i) => !this.operands[i].address);
  }

  #define(number: number): void {
    const place = this.places[number];
    const { type, isEarly } = this.operands[number];
    if (place.kind !== "register") return;
    const fixed = this.collected.pin(place);
    const index = this.collected.define(place.carrier, fixed, isEarly);
    this.placed[number] = { kind: "register", index, bank: place.bank, bits: totalBits(type), fixed };
    if (place.setBy) this.conditions.push(place.setBy(index));
  }

  #read(number: number): PlacedOperand | undefined {
    const { b, lowering: { pointer } } = this.values;
    const { collected } = this;
    const place = this.places[number];
    const operand = this.operands[number];
    switch (place.kind) {
      case "nowhere":
        return undefined;
      case "constant":
        return place;
      case "symbol":
        return { kind: "symbol", index: collected.name(b.leaf(Op.symbol, pointer, place.offset, place.symbol.data)) };
      case "memory": {
        const address = operand.address ?? this.#temporary(operand);
        this.#addresses[number] = address;
        return { kind: "memory", index: collected.read(address, NO_REGISTER) };
      }
      case "register": {
        const fixed = collected.pin(place);
        const index = collected.read(convert(b, this.#input(operand), place.carrier), fixed);
        return { kind: "register", index, bank: place.bank, bits: totalBits(operand.type), fixed };
      }
      case "tied":
        return this.#tie(this.#input(operand), place.output);
    }
  }

  #tie(input: Node, output: number): PlacedOperand | undefined {
    const { b, lowering: { target } } = this.values;
    const placed = this.placed[output];
    const { type } = this.operands[output];
    const fitted = type === none ? input : convert(b, input, type, Op.zext);
    if (!placed) this.#unchanged[output] = fitted;
    else if (placed.kind !== "register") b.store(fitted, this.#addresses[output], UNALIGNED);
    else {
      const wider = totalBits(input.type) > totalBits(type) ? input : fitted;
      const carrier = carrierOf(wider.type, placed.bank, target.legality) ??
        refuse(`Cannot tie a value of type ${input.type.name} to a register in this inline assembly`, b.position);
      this.collected.readTied(convert(b, wider, carrier), placed.index);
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
