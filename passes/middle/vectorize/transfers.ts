/**
 * Writes the vector access of each group, with the shuffles that put its lanes in order.
 *
 * @module
 */

import { vectorType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { emitSum } from "../loops/sum.ts";
import { bitsOf } from "../simplify/constants.ts";
import { type Access, type Group, interleaveRow, lookupOf, type Stream } from "./accesses.ts";
import { lanesOf, listOf, type VectorCode } from "./code.ts";
import { likenessOf } from "./fields.ts";
import type { Plan } from "./plan.ts";
import type { Widener } from "./widen.ts";

/** More would gain nothing. */
const MOST_ALIGN = 32;

export class Transfers {
  /** For the first lane. */
  readonly #addresses = new Map<Stream, Value>();
  /** What each interleaved group has loaded. */
  readonly #structures = new Map<Group, Value>();
  /** The consecutive loads since the last store. */
  readonly #unchanged = new Map<Value, Group>();

  /** `trip` counts the scalar trips that have been made, and is as wide as a pointer. */
  constructor(
    private readonly plan: Plan,
    private readonly widener: Widener,
    private readonly setup: VectorCode,
    private readonly code: VectorCode,
    private readonly lanes: number,
    private readonly trip: Value,
  ) {}

  write(group: Group): void {
    if (group.isStore) {
      this.#store(group);
      this.#unchanged.clear();
    } else {
      this.#load(group);
      if (group.shape === "consecutive") this.#unchanged.set(group.members[0].instruction.result!, group);
    }
  }

  /** Each lane's address, for an indexed access. An index that was just loaded is loaded again, which beats extracting. */
  #lookUp({ instruction }: Access): [address: Value, align: number][] {
    const { plan: { body }, code } = this;
    const { type, operands, sourceType } = lookupOf(instruction, body)!;
    const varying = operands.findIndex((operand) => !body.isInvariant(operand));
    const made = body.definitionOf(operands[varying]);
    const extension = made?.opcode === "zext" || made?.opcode === "sext" ? made.opcode : undefined;
    const index = extension ? made!.operands[0] : operands[varying];
    const source = this.#unchanged.get(index);
    return listOf(this.lanes, (lane) => {
      const narrow = source
        ? code.load(index.type, ...this.#placeOf(source, lane))
        : code.extract(this.widener.widen(index), lane);
      const own = operands.with(varying, code.resize(narrow, bitsOf(operands[varying].type), extension));
      return [code.compute("getelementptr", type, own, { sourceType }), instruction.access.align];
    });
  }

  #placesOf(group: Group): [address: Value, align: number][] {
    return group.shape === "indexed"
      ? this.#lookUp(group.members[0])
      : listOf(this.lanes, (lane) => this.#placeOf(group, lane));
  }

  #addressOf(stream: Stream): Value {
    const { setup, code } = this;
    const { origin: { base, start }, stride } = stream;
    if (!this.#addresses.has(stream)) {
      const origin = setup.offset(base!, emitSum(setup.site, start));
      this.#addresses.set(stream, stride === 0 ? origin : code.offset(origin, code.binary("mul", this.trip, stride)));
    }
    return this.#addresses.get(stream)!;
  }

  /** The address of a lane's first field, with its alignment. */
  #placeOf({ members, offset }: Group, lane: number, code = this.code): [address: Value, align: number] {
    const { stream } = members[0];
    const { origin: { base, start }, stride } = stream;
    const bytes = offset + lane * stride;
    const object = base!.kind === "global" ? base!.global : this.plan.body.definitionOf(base!);
    const objectAlign = object && "align" in object && object.align || 1;
    const coefficients = start.terms.map(({ coefficient }) => Number(BigInt.asUintN(8, coefficient)));
    const parts = coefficients.reduce(
      (all, each) => all | each,
      objectAlign | bytes | stride * this.lanes | MOST_ALIGN,
    );
    // An access that may not run promises nothing.
    const sure = members.find((member) => member.offset === offset && this.plan.body.alwaysRuns(member.block));
    return [code.offset(this.#addressOf(stream), bytes), Math.max(parts & -parts, sure?.instruction.access.align ?? 1)];
  }

  #reversed(vector: Value, { size }: Access): Value {
    if (this.plan.isMirrored) return vector;
    this.code.charge("reverse", this.lanes, size * 8);
    return this.code.shuffle(listOf(this.lanes, (lane) => this.lanes - 1 - lane), vector);
  }

  #load(group: Group): void {
    const { code, lanes, widener } = this;
    const [first] = group.members;
    const { type, size, stream, instruction } = first;
    code.position = instruction.position;
    code.hold(lanes, size * 8);
    if (group.shape !== "interleaved") {
      const vector = this.#loadOne(group);
      return widener.define(instruction.result!, () => vector);
    }
    const factor = stream.stride / size;
    const whole = code.load(vectorType(lanes * factor, type), ...this.#placeOf(group, 0));
    this.#structures.set(group, whole);
    code.hold(lanes * factor / 2, size * 8);
    for (const member of group.members) {
      const field = (member.offset - group.offset) / size;
      widener.define(member.instruction.result!, () => {
        code.charge(interleaveRow(factor), lanes, size * 8);
        return code.shuffle(listOf(lanes, (lane) => lane * factor + field), whole);
      });
    }
  }

  #loadOne(group: Group): Value {
    const { code, setup, lanes } = this;
    const [access] = group.members;
    const { type } = access;
    switch (group.shape) {
      case "uniform":
        // Nothing in the loop writes there, or the checks would have failed.
        return setup.splat(setup.load(type, ...this.#placeOf(group, 0, setup)), lanes);
      case "reversed":
        return this.#reversed(code.load(vectorType(lanes, type), ...this.#placeOf(group, lanes - 1)), access);
      case "scattered":
      case "indexed":
        return code.gather(this.#placesOf(group).map((place) => code.load(type, ...place)));
      default:
        return code.load(vectorType(lanes, type), ...this.#placeOf(group, 0));
    }
  }

  /** What is at an offset after each trip. Some store there has run, so the first needs no mask. */
  #storedAt({ members }: Group, offset: number): Value {
    const [first, ...others] = members.filter((member) => member.offset === offset);
    return others.reduce(
      (old, { block, instruction }) => this.plan.body.choose(block, instruction.operands[0], old),
      first.instruction.operands[0],
    );
  }

  #store(group: Group): void {
    const { code, lanes } = this;
    const last = group.members.at(-1)!;
    const isInterleaved = group.shape === "interleaved";
    const vector = isInterleaved ? this.#structuresFor(group) : this.widener.widen(this.#storedAt(group, group.offset));
    code.position = last.instruction.position;
    code.hold(isInterleaved ? lanesOf(vector) / 2 : lanes, last.size * 8);
    switch (group.shape) {
      case "reversed":
        return code.store(this.#reversed(vector, last), ...this.#placeOf(group, lanes - 1));
      case "scattered":
      case "indexed":
        return this.#placesOf(group).forEach((place, lane) => code.store(code.extract(vector, lane), ...place));
      default:
        return code.store(vector, ...this.#placeOf(group, 0));
    }
  }

  /** What an interleaved group stores. */
  #structuresFor(group: Group): Value {
    const { code, setup, lanes, widener } = this;
    const [{ stream, size }] = group.members;
    const factor = stream.stride / size;
    const fields = listOf(factor, (field) => this.#storedAt(group, group.offset + field * size));
    const likeness = likenessOf(fields, [...this.#structures.keys()], this.plan.body);
    if (likeness === undefined) {
      code.charge(interleaveRow(factor), lanes, size * 8, factor);
      return this.#interleaved(fields.map((field) => widener.widen(field)));
    }
    const whole = widener.forStructures(factor, likeness.invariants);
    for (const [first, loads] of likeness.loads) whole.define(first, () => this.#structures.get(loads)!);
    for (const [first, values] of likeness.invariants) {
      whole.define(first, () => setup.shuffle(listOf(lanes * factor, (lane) => lane % factor), setup.gather(values)));
    }
    for (const value of likeness.shared) {
      whole.define(value, () => {
        code.charge(interleaveRow(factor), lanes, code.bitsOf(value.type), factor);
        return code.shuffle(listOf(lanes * factor, (lane) => Math.floor(lane / factor)), widener.widen(value));
      });
    }
    for (const twin of likeness.twins) whole.widened.add(twin);
    return whole.widen(fields[0]);
  }

  /** In the shape that targets know: the fields are joined end to end, and then dealt out by one shuffle. */
  #interleaved(fields: readonly Value[]): Value {
    const { code, lanes } = this;
    const { length } = fields;
    const joined = (first: Value, second?: Value): Value => code.shuffle(listOf(2 * lanes, (i) => i), first, second);
    const [front, back] = length === 2 ? fields : [joined(fields[0], fields[1]), joined(fields[2], fields[3])];
    return code.shuffle(listOf(lanes * length, (i) => i % length * lanes + Math.floor(i / length)), front, back);
  }
}
