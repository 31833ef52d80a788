/**
 * How a vector instruction sees its operands, given what its form needs of `vtype` and `vl`. Registers have 128 bits.
 *
 * @module
 */

import { type Bits, bits as v, NotExpressible, type Processor, type Tokens, wordOf } from "../../kit/meanings.ts";
import { V0 } from "../vectors/shapes.ts";
import { type Needs, traitsOf } from "../vectors/traits.ts";
import { immediate, read, XLEN } from "./integer.ts";

export const VLEN = 128;

export class VectorState {
  readonly #needs: Needs;
  /** The last operand is `v0.t`. */
  readonly #isMasked: boolean;

  constructor(readonly cpu: Processor, operands: readonly Tokens[]) {
    this.#needs = traitsOf(cpu.form)!.needs;
    this.#isMasked = wordOf(operands.at(-1)![0]) === "v0.t";
  }

  /** The specification's SEW. */
  get bits(): number {
    this.cpu.require(v.literal(this.#needs.bits !== undefined, 1), "to say the width of its lanes");
    return this.#needs.bits ?? 8;
  }

  /** The specification's VLMAX. */
  get most(): number {
    this.cpu.require(v.literal(this.#needs.ratio !== undefined, 1), "to say the size of its groups");
    return VLEN / (this.#needs.ratio ?? XLEN);
  }

  /** The specification's `vl`. */
  get length(): Bits {
    const { cpu, most } = this;
    const { length } = this.#needs;
    const atMost = (count: Bits): Bits => v.select(v.ule(count, most), count, most);
    if (length === undefined || length === "some") return atMost(cpu.anything(XLEN));
    if (length === "all") throw new NotExpressible("a scalable vector");
    const index = cpu.form.operands.length - 1;
    const asked = length === "given"
      ? cpu.register({ kind: "hole", index, modifier: "", holds: "register", class: undefined })
      : v.literal(length, XLEN);
    return v.select(v.ule(asked, most), asked, atMost(cpu.anything(XLEN)));
  }

  /** Whether the length is surely not zero. */
  get hasFirstLane(): boolean {
    const { length } = this.#needs;
    return length === "some" || typeof length === "number" && length > 0;
  }

  /** For each lane of the group, whether it is within the length and not masked off. */
  get active(): Bits[] {
    const { length } = this;
    return Array.from({ length: this.most }, (_, i) => v.and(v.ult(v.literal(i, XLEN), length), this.#isOn(i)));
  }

  #isOn(lane: number): Bits {
    return this.#isMasked ? v.bit(this.cpu.register(V0), lane) : v.TRUE;
  }

  /** As many lanes as the group has. */
  lanes(operand: Tokens, bits: number = this.bits): Bits[] {
    return v.lanesOf(v.low(this.#group(operand, bits), this.most * bits), bits);
  }

  #group(operand: Tokens, bits: number): Bits {
    const group = this.cpu.register(operand);
    const isRoomy = this.most * bits <= v.widthOf(group) && bits <= XLEN;
    this.cpu.require(v.literal(isRoomy, 1), "a group that holds its lanes");
    return isRoomy ? group : this.cpu.anything(this.most * bits);
  }

  /** A vector's lanes, or a scalar or an immediate in each. `kind` is the mnemonic's letter, or `u` for one without a sign. */
  source(operand: Tokens, kind: string, bits: number = this.bits): Bits[] {
    return kind === "v"
      ? this.lanes(operand, bits)
      : Array<Bits>(this.most).fill(v.low(this.scalar(operand, kind), bits));
  }

  scalar(operand: Tokens, kind: string): Bits {
    if (kind === "x") return read(this.cpu, operand);
    return kind === "u" ? immediate(this.cpu, operand, 0, 31) : immediate(this.cpu, operand, -16, 15);
  }

  /** The result must overlap no input. */
  requireApart(): void {
    this.cpu.require(v.literal(this.cpu.form.operands[0].kind === "earlyDef", 1), "a result apart from its inputs");
  }

  /** Writes the active lanes. The others stay only if the form asks for that, and the tail of a mask never does. */
  write(operand: Tokens, lanes: readonly Bits[]): void {
    const { cpu, length, active } = this;
    const bits = v.widthOf(lanes[0]);
    const old = this.#group(operand, bits);
    const open = cpu.anything(v.widthOf(old));
    const tail = this.#needs.keepsTail && bits > 1 ? old : open;
    const inactive = this.#needs.keepsInactive ? old : open;
    const written = lanes.map((lane, i) => {
      const [beyond, off] = [tail, inactive].map((each) => v.slice(each, i * bits, bits));
      return v.select(active[i], lane, v.select(v.ult(v.literal(i, XLEN), length), off, beyond));
    });
    cpu.setRegister(operand, v.low(v.inserted(tail, v.packed(written)), v.widthOf(cpu.register(operand))));
  }

  /** Writes the first lane, and takes all others for the tail. */
  writeFirst(operand: Tokens, lane: Bits): void {
    const old = this.cpu.register(operand);
    const rest = this.#needs.keepsTail ? old : this.cpu.anything(v.widthOf(old));
    const isWritten = this.hasFirstLane ? v.TRUE : v.ne(this.length, 0);
    this.cpu.setRegister(operand, v.select(isWritten, v.inserted(rest, lane), old));
  }
}
