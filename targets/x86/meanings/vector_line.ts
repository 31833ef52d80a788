/**
 * How a vector instruction's encoding bears on its operands.
 *
 * An SSE form overwrites its first source, and needs a whole vector in memory to be aligned. A VEX form names that source
 * just before its destination. An EVEX form may also repeat one lane from memory, and write only under a mask.
 *
 * A masked load is taken to read all its lanes, which is more than it does.
 *
 * @module
 */

import {
  type Bits,
  bits as v,
  type Line,
  NotExpressible,
  type Processor,
  type Token,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { blend, HALF_BITS } from "./lanes.ts";
import { addressOf, bitsNamed, controlByte, kindOf, read, write } from "./operands.ts";

export const LETTERS: Readonly<Record<string, number>> = { b: 8, w: 16, d: 32, q: 64 };

/** Where a mnemonic names the lanes that a mask counts in. Most end in their letter. */
const LANE_NAMES = [/(\d+)(?:x\d)?$/, /^vpunpck[lh](.)/, /(.)2m$/, /(.)$/];

function maskedLaneBits(mnemonic: string): number {
  const name = mnemonic === "vpalignr" ? "b" : LANE_NAMES.map((each) => each.exec(mnemonic)?.[1]).find(Boolean)!;
  return LETTERS[name] ?? Number(name);
}

const isDecoration = (token: Token): boolean => token.kind === "group" && token.bracket === "{";

export class VectorLine {
  /** The byte that comes first, if there is one. */
  readonly control: Bits | undefined;
  /** The same number as an `i32`, which is how the DAG has a count. */
  readonly count: Bits | undefined;
  /** In the manual's order, the destination first, and without what they have in braces. */
  readonly operands: readonly Tokens[];
  /** What the lanes get that a mask leaves out, if that is not the destination's old value. */
  unmasked: Bits | undefined;
  readonly #mnemonic: string;
  readonly #isSse: boolean;
  readonly #decorations: readonly Token[];

  constructor(readonly cpu: Processor, { mnemonic, operands }: Line) {
    const bare = operands.map((tokens) => tokens.filter((token) => !isDecoration(token)));
    this.control = kindOf(bare[0]) === "immediate" ? controlByte(cpu, bare[0]) : undefined;
    this.count = this.control && v.low(cpu.number(bare[0]), 32);
    this.operands = bare.slice(this.control ? 1 : 0).reverse();
    this.#mnemonic = mnemonic;
    this.#isSse = !mnemonic.startsWith("v");
    this.#decorations = operands.flat().flatMap((token) =>
      token.kind === "group" && isDecoration(token) ? token.operands[0] : []
    );
  }

  /** That of the first vector register. */
  get width(): number {
    return bitsNamed(this.operands.find((each) => kindOf(each) === "vector")!);
  }

  /** The sources of an instruction whose SSE form overwrites the first. */
  get sources(): readonly Tokens[] {
    return this.operands.slice(this.#isSse ? 0 : 1);
  }

  read(operand: Tokens, bits = this.width): Bits {
    if (this.#isSse && bits === HALF_BITS) this.requireAligned(operand);
    const copies = wordOf(this.#decorations.find(({ kind }) => kind === "number"))?.slice("1to".length);
    if (copies === undefined || kindOf(operand) !== "memory") return read(this.cpu, operand, bits);
    return v.repeated(read(this.cpu, operand, bits / Number(copies)), bits);
  }

  requireAligned(operand: Tokens): void {
    if (kindOf(operand) !== "memory") return;
    this.cpu.require(v.eq(v.and(addressOf(this.cpu, operand), this.width / 8 - 1), 0), "an aligned address");
  }

  /** A mask register takes each lane's sign. A vector register has zeros beyond a value that does not fill it. */
  write(value: Bits): void {
    const { cpu, operands: [to] } = this;
    const kind = kindOf(to);
    const hole = this.#decorations.find((token) => token.kind === "hole");
    const mask = hole && cpu.register(hole);
    const laneBits = maskedLaneBits(this.#mnemonic);
    if (kind === "mask") {
      const signs = v.lanesOf(value, laneBits).map(v.sign);
      return write(cpu, to, v.packed(signs.map((sign, i) => mask ? v.and(v.bit(mask, i), sign) : sign)));
    }
    if (kind !== "vector") {
      if (mask) throw new NotExpressible("a masked store");
      return write(cpu, to, value);
    }
    const masked = mask ? blend(laneBits)(this.#background(v.widthOf(value)), value, mask) : value;
    write(cpu, to, v.zext(masked, bitsNamed(to)), this.#isSse);
  }

  #background(width: number): Bits {
    if (this.#decorations.some((token) => wordOf(token) === "z")) return v.literal(0, width);
    return this.unmasked ?? v.low(this.cpu.register(this.operands[0]), width);
  }
}
