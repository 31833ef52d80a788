/**
 * Lowers the shuffles that take or give wide vectors.
 *
 * With AVX2, one that does the same in both halves is lowered like a narrow one, and 32 or 64-bit lanes can be permuted
 * across the halves and then blended. Any other makes each half of its result from the halves of its sources.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { half, isJoined, join } from "./halves.ts";
import { BROADCAST, PERMUTE_BY, PERMUTE_QUADS } from "./ops.ts";
import { ANY, blend, type Mask, narrowed, selector, shuffle, widened } from "./shuffles.ts";
import { isWide, narrow, repeating, type Site, viewAs, withLaneBits } from "./types.ts";

export function lowerShuffle({ type, operands: [first, second], data }: Node, site: Site): Node {
  const { b, has } = site;
  const { lanes } = first.type;
  const mask = (data as Mask).map((index) =>
    index < 0 || (index < lanes ? first : second).op === Op.undef ? ANY : first === second ? index % lanes : index
  );
  const whole = has("avx2") && isWide(type) && type === first.type ? asWhole(site, first, second, mask) : undefined;
  return viewAs(b, type, whole ?? byHalves(site, type, first, second, mask));
}

function asWhole(site: Site, first: Node, second: Node, mask: Mask): Node | undefined {
  const { b } = site;
  const count = mask.length;
  const type = withLaneBits(first.type, 256 / count);
  if (count === 2) return undefined;
  const wider = widened(mask, false);
  if (wider) return asWhole(site, first, second, wider);
  const repeated = repeatedInHalves(mask, constantOf(second) === 0n);
  if (repeated) return shuffle(site, first, second, repeated);
  if (mask.every((index) => index <= 0)) return b.node(BROADCAST, type, [half(b, first, 0)]);
  if (isJoined(first) && (isJoined(second) || second.op === Op.undef)) return undefined;
  const isAlone = mask.every((index) => index < count);
  const exchanged = count > 8 || !isAlone ? withMiddleExchanged(site, first, second, mask) : undefined;
  if (exchanged || count > 8) return exchanged;
  if (isAlone) {
    return count === 4
      ? b.node(PERMUTE_QUADS, type, [first], selector(mask))
      : b.node(PERMUTE_BY, type, [repeating(b, type, mask), first]);
  }
  const alone = (source: Node, start: number): Node => {
    const own = mask.map((index) => index >= start && index < start + count ? index - start : ANY);
    if (own.every((index, lane) => index === ANY || index === lane)) return source;
    return asWhole(site, source, source, own) ?? byHalves(site, type, viewAs(b, type, source), source, own);
  };
  if (mask.every((index) => index === ANY || index >= count)) return alone(second, count);
  return blend(b, alone(first, 0), alone(second, count), 32, (count === 4 ? narrowed(mask) : mask).map((i) => i >= 8));
}

/** Interleaving and its inverse stay within the halves once the two middle quarters have changed places. */
function withMiddleExchanged(site: Site, first: Node, second: Node, mask: Mask): Node | undefined {
  const quarter = mask.length / 4;
  const moved = (lane: number): number => !(lane & quarter) === !(lane & quarter * 2) ? lane : lane ^ quarter * 3;
  const exchange = (value: Node): Node =>
    value.op === Op.undef || constantOf(value) === 0n
      ? value
      : site.b.node(PERMUTE_QUADS, withLaneBits(value.type, 64), [value], selector([0, 2, 1, 3]));
  const before = repeatedInHalves(mask.map((_, lane) => mask[moved(lane)]), false);
  if (before) return exchange(shuffle(site, first, second, before));
  const after = repeatedInHalves(mask.map((index) => index === ANY ? ANY : moved(index)), false);
  return after && shuffle(site, exchange(first), exchange(second), after);
}

/** The mask of one half, if the other's is the same and no lane crosses over. With `zeros`, the second source's may. */
function repeatedInHalves(mask: Mask, zeros: boolean): Mask | undefined {
  const count = mask.length;
  const step = count / 2;
  const repeated = new Array<number>(step).fill(ANY);
  for (const [lane, given] of mask.entries()) {
    if (given === ANY) continue;
    const index = zeros && given >= count ? count + lane : given;
    const own = index % step + (index >= count ? step : 0);
    if ((index & step) !== (lane & step) || ![ANY, own].includes(repeated[lane % step])) return undefined;
    repeated[lane % step] = own;
  }
  return repeated;
}

function byHalves(site: Site, type: ValueType, first: Node, second: Node, mask: Mask): Node {
  const { b } = site;
  const piece = narrow(type);
  const step = piece.lanes;
  const source = (number: number): Node =>
    isWide(first.type) ? half(b, number < 2 ? first : second, number & 1) : number === 0 ? first : second;
  const gather = (indices: Mask): Node => {
    const homes = indices.map((index) => Math.floor(index / step));
    const numbers = [...new Set(homes)].filter((n) => n >= 0);
    if (numbers.length === 0) return b.leaf(Op.undef, piece);
    const isEarly = homes.map((home) => numbers.indexOf(home) < (numbers.length > 2 ? 2 : 1));
    if (numbers.length <= 2) {
      const own = indices.map((index, lane) => index === ANY ? ANY : index % step + (isEarly[lane] ? 0 : step));
      return shuffle(site, source(numbers[0]), source(numbers.at(-1)!), own);
    }
    const [early, late] = [true, false].map((side) =>
      gather(indices.map((index, i) => isEarly[i] === side ? index : ANY))
    );
    return shuffle(site, early, late, indices.map((index, i) => index === ANY ? ANY : isEarly[i] ? i : step + i));
  };
  return isWide(type) ? join(b, type, gather(mask.slice(0, step)), gather(mask.slice(step))) : gather(mask);
}
