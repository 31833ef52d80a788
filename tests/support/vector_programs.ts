/**
 * Random functions that are nothing but vectors: chains of shuffles, casts, constants and idioms, of which often only
 * some lanes are kept. Each is computed here as it is written, on lists of numbers.
 */

import { Dice } from "../../api/testing/dice.ts";
import { assert } from "../deps.ts";
import type { NativeMachine } from "./toolchain.ts";

/** A lane is unsigned, or `undefined` if it is poison. */
type Lane = bigint | undefined;
interface Vector {
  text: string;
  bits: number;
  lanes: Lane[];
}

const INPUT_BYTES = 256;
const listOf = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i));
const typeOf = ({ bits, lanes }: Vector) => `<${lanes.length} x i${bits}>`;
const typed = (v: Vector) => `${typeOf(v)} ${v.text}`;
const signed = BigInt.asIntN;
const clamp = (x: bigint, low: bigint, high: bigint) => x < low ? low : x > high ? high : x;
const top = (bits: number) => 1n << BigInt(bits - 1);
const digits = (x: bigint, bits: number) => x.toString(2).padStart(bits, "0");

type Meaning = (x: bigint, y: bigint, bits: number) => bigint;
const INSTRUCTIONS: Record<string, Meaning> = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  and: (x, y) => x & y,
  or: (x, y) => x | y,
  xor: (x, y) => x ^ y,
};
const SHIFTS: Record<string, Meaning> = {
  shl: (x, y) => x << y,
  lshr: (x, y) => x >> y,
  ashr: (x, y, n) => signed(n, x) >> y,
};
const DIVISIONS: Record<string, Meaning> = {
  udiv: (x, y) => x / y,
  urem: (x, y) => x % y,
  sdiv: (x, y, n) => signed(n, x) / signed(n, y),
  srem: (x, y, n) => signed(n, x) % signed(n, y),
};
const INTRINSICS: Record<string, Meaning> = {
  umin: (x, y) => x < y ? x : y,
  umax: (x, y) => x > y ? x : y,
  smin: (x, y, n) => signed(n, x) < signed(n, y) ? x : y,
  smax: (x, y, n) => signed(n, x) > signed(n, y) ? x : y,
  "uadd.sat": (x, y, n) => clamp(x + y, 0n, top(n) * 2n - 1n),
  "usub.sat": (x, y) => x > y ? x - y : 0n,
  "sadd.sat": (x, y, n) => clamp(signed(n, x) + signed(n, y), -top(n), top(n) - 1n),
  "ssub.sat": (x, y, n) => clamp(signed(n, x) - signed(n, y), -top(n), top(n) - 1n),
};
const COUNTS: Record<string, (bits: string) => number | bigint> = {
  ctpop: (bits) => bits.replaceAll("0", "").length,
  ctlz: (bits) => `${bits}1`.indexOf("1"),
  cttz: (bits) => bits.length - 1 - bits.lastIndexOf("1"),
  bitreverse: (bits) => BigInt(`0b${[...bits].reverse().join("")}`),
};
const PREDICATES: Record<string, (x: bigint, y: bigint) => boolean> = {
  lt: (x, y) => x < y,
  le: (x, y) => x <= y,
  gt: (x, y) => x > y,
  ge: (x, y) => x >= y,
};
const ALL = { ...INSTRUCTIONS, ...SHIFTS, ...DIVISIONS, ...INTRINSICS };

class Writer {
  readonly lines: string[] = [];
  readonly known: Vector[] = [];
  recipes = RECIPES;

  constructor(
    readonly dice: Dice,
    readonly input: number[],
    readonly isBigEndian: boolean,
    readonly declarations: Set<string>,
  ) {}

  line(text: string) {
    return `%v${this.lines.push(`%v${this.lines.length + 1} = ${text}`)}`;
  }

  define(text: string, bits: number, lanes: Lane[]): Vector {
    const wrapped = lanes.map((lane) => lane === undefined ? lane : BigInt.asUintN(bits, lane));
    return this.known[this.known.push({ text: this.line(text), bits, lanes: wrapped }) - 1];
  }

  call(result: string, name: string, operands: string[]) {
    this.declarations.add(`declare ${result} @llvm.${name}(${operands.map((each) => /^<.*?>|^\w+/.exec(each)[0])})`);
    return `call ${result} @llvm.${name}(${operands})`;
  }

  intrinsic(name: string, like: Vector, operands: string[]) {
    return this.call(typeOf(like), `${name}.v${like.lanes.length}i${like.bits}`, operands);
  }

  regroup(lanes: Lane[], from: number, to: number): Lane[] {
    const inOrder = <T>(list: T[]) => this.isBigEndian ? list : list.toReversed();
    const all = inOrder(lanes).map((lane) => lane === undefined ? "?".repeat(from) : digits(lane, from)).join("");
    const parts = listOf(all.length / to, (i) => all.slice(i * to, (i + 1) * to));
    return inOrder(parts).map((part) => part.includes("?") ? undefined : BigInt(`0b${part}`));
  }

  read(offset: number, bits: number, count: number) {
    return this.regroup(this.input.slice(offset, offset + bits / 8 * count).map(BigInt), 8, bits);
  }

  load(bits: number, count: number) {
    const offset = this.dice.below(INPUT_BYTES - bits / 8 * count + 1);
    const address = this.line(`getelementptr i8, ptr %in, i32 ${offset}`);
    return this.define(`load <${count} x i${bits}>, ptr ${address}, align 1`, bits, this.read(offset, bits, count));
  }

  constant(bits: number, lanes: bigint[]): Vector {
    const text = `<${lanes.map((lane) => `i${bits} ${signed(bits, lane)}`)}>`;
    return { text, bits, lanes: lanes.map((lane) => BigInt.asUintN(bits, lane)) };
  }

  splat({ bits, lanes }: Vector, value: bigint | number) {
    return this.constant(bits, lanes.map(() => BigInt(value)));
  }

  /** With one value, two, or any number. */
  constantLike({ bits, lanes }: Vector, make: () => bigint) {
    const pool = listOf(this.dice.pick([1, 1, 2, lanes.length]), make);
    return this.constant(bits, lanes.map(() => this.dice.pick(pool)));
  }

  number(bits: number) {
    const power = 1n << BigInt(this.dice.below(bits));
    const any = listOf(8, () => BigInt(this.dice.below(256))).reduce((high, low) => high << 8n | low);
    return this.dice.pick([0n, -1n, power, power - 1n, -power, 255n, BigInt(this.dice.below(20)), any, any]);
  }

  operand(bits: number, count: number, depth: number): Vector {
    const old = this.known.filter((each) => each.bits === bits && each.lanes.length === count);
    if (old.length > 0 && this.dice.oneIn(5)) return this.dice.pick(old);
    if (depth <= 0 || this.dice.oneIn(8)) return this.load(bits, count);
    return this.dice.pick(this.recipes)(this, bits, count, depth - 1) ?? this.operand(bits, count, depth);
  }

  other(like: Vector, depth: number) {
    const { bits, lanes } = like;
    return this.dice.oneIn(2)
      ? this.constantLike(like, () => this.number(bits))
      : this.operand(bits, lanes.length, depth);
  }

  lanewise(operands: Vector[], meaning: (...lanes: bigint[]) => bigint) {
    return operands[0].lanes.map((_, i) => {
      const lanes = operands.map((each) => each.lanes[i]);
      return lanes.includes(undefined) ? undefined : meaning(...lanes);
    });
  }

  binary(name: string, x: Vector, y: Vector) {
    const text = name in INTRINSICS ? this.intrinsic(name, x, [typed(x), typed(y)]) : `${name} ${typed(x)}, ${y.text}`;
    return this.define(text, x.bits, this.lanewise([x, y], (a, b) => ALL[name](a, b, x.bits)));
  }

  resize(x: Vector, bits: number, isSigned = this.dice.oneIn(2)) {
    if (bits === x.bits) return x;
    const name = bits < x.bits ? "trunc" : isSigned ? "sext" : "zext";
    const lanes = this.lanewise([x], (lane) => isSigned ? signed(x.bits, lane) : lane);
    return this.define(`${name} ${typed(x)} to <${lanes.length} x i${bits}>`, bits, lanes);
  }

  compare(x: Vector, y: Vector, name = this.dice.pick("eq ne ult ule ugt uge slt sle sgt sge".split(" "))) {
    const read = (lane: bigint) => name[0] === "s" ? signed(x.bits, lane) : lane;
    const holds = PREDICATES[name.slice(1)] ?? ((a, b) => a === b === (name === "eq"));
    return this.define(
      `icmp ${name} ${typed(x)}, ${y.text}`,
      1,
      this.lanewise([x, y], (a, b) => BigInt(holds(read(a), read(b)))),
    );
  }

  select(test: Vector, x: Vector, y: Vector) {
    const lanes = test.lanes.map((lane, i) => lane === undefined ? lane : (lane ? x : y).lanes[i]);
    return this.define(`select ${typed(test)}, ${typed(x)}, ${typed(y)}`, x.bits, lanes);
  }

  shuffle(x: Vector, y: Vector, mask: number[]) {
    const indices = `<${mask.length} x i32> <${mask.map((index) => `i32 ${index < 0 ? "poison" : index}`)}>`;
    const lanes = mask.map((index) => [...x.lanes, ...y.lanes][index]);
    const float = this.dice.oneIn(3) && { 32: "float", 64: "double" }[x.bits];
    if (!float) return this.define(`shufflevector ${typed(x)}, ${typed(y)}, ${indices}`, x.bits, lanes);
    const type = `<${x.lanes.length} x ${float}>`;
    const [one, two] = [x, y].map((each) => `${type} ${this.line(`bitcast ${typed(each)} to ${type}`)}`);
    const moved = this.line(`shufflevector ${one}, ${two}, ${indices}`);
    return this.define(`bitcast <${mask.length} x ${float}> ${moved} to <${mask.length} x i${x.bits}>`, x.bits, lanes);
  }

  mask(count: number, from: number) {
    const { dice } = this;
    const [start, step, span] = [dice.below(from * 2), dice.below(5), dice.pick([2, 4, 8, 16])];
    const order = listOf(span, () => dice.below(span) + (dice.oneIn(3) ? from : 0));
    const edges = listOf(2, () => dice.below(4) * from >> 1);
    const index = dice.pick<(lane: number) => number>([
      () => dice.below(from * 2),
      () => dice.below(from),
      (i) => i + dice.below(2) * from,
      (i) => start + i * step,
      (i) => i ^ start,
      (i) => edges[i & 1] + (i >> 1),
      (i) => i % span === 0 ? edges[0] + i / span : from,
      (i) => i % span + step < span ? i + step : from,
      (i) => i - i % span + order[i % span],
      (i) => i === start % count ? order[0] : i,
      (i) => edges[0] + Math.floor(i / span),
    ]);
    const holes = dice.pick([1000, 1000, 1000, 3, 8]);
    return listOf(count, (i) => dice.oneIn(holes) ? -1 : index(i) % (from * 2));
  }

  /** Counts below the width: constants, one for all lanes, or any. */
  counts(like: Vector, depth: number) {
    if (this.dice.oneIn(2)) {
      return this.constantLike(like, () => BigInt(this.dice.below(like.bits) & this.dice.pick([-1, -8])));
    }
    const any = this.binary(
      "and",
      this.operand(like.bits, like.lanes.length, depth - 1),
      this.splat(like, like.bits - 1),
    );
    const lane = this.dice.below(like.lanes.length);
    return this.dice.oneIn(2) ? any : this.shuffle(any, any, like.lanes.map(() => lane));
  }

  /** Puts a scalar, given as its text and its value, in some of the lanes. */
  build(bits: number, count: number, depth: number, scalarAt: (lane: number) => [string, Lane]) {
    const blank = { text: "poison", bits, lanes: listOf(count, () => undefined) };
    let whole = this.dice.pick([() => blank, () => this.splat(blank, 0), () => this.operand(bits, count, depth)])();
    const gaps = this.dice.pick([100, 100, 4, 2]);
    for (const lane of listOf(count, (i) => i).filter((i) => i === 0 || !this.dice.oneIn(gaps))) {
      const [text, value] = this.dice.oneIn(gaps * 2) ? ["0", 0n] : scalarAt(lane);
      whole = this.define(
        `insertelement ${typed(whole)}, i${bits} ${text}, i32 ${lane}`,
        bits,
        whole.lanes.with(lane, value),
      );
    }
    return whole;
  }

  extract(x: Vector, lane: number): [string, Lane] {
    return [this.line(`extractelement ${typed(x)}, i32 ${lane}`), x.lanes[lane]];
  }

  width(count: number) {
    return this.dice.pick([8, 16, 32, 64].filter((bits) => bits * count <= 1024));
  }
}

type Recipe = (w: Writer, bits: number, count: number, depth: number) => Vector | undefined;
const nameIn = (w: Writer, table: object) => w.dice.pick(Object.keys(table));

const shuffled: Recipe = (w, bits, count, depth) => {
  const from = w.dice.pick([count, count, count, count * 2, count + 1 >> 1]);
  if (from * bits > 1024) return undefined;
  const x = w.operand(bits, from, depth);
  return w.shuffle(
    x,
    w.dice.pick([() => x, () => w.splat(x, 0), () => w.operand(bits, from, depth)])(),
    w.mask(count, from),
  );
};

const cast: Recipe = (w, bits, count, depth) => {
  const from = w.dice.pick([8, 16, 32, 64]);
  if (bits * count % from !== 0) return undefined;
  const x = w.operand(from, bits * count / from, depth + 1);
  return w.define(`bitcast ${typed(x)} to <${count} x i${bits}>`, bits, w.regroup(x.lanes, from, bits));
};

const arithmetic: Recipe = (w, bits, count, depth) => {
  const x = w.operand(bits, count, depth);
  return w.binary(nameIn(w, w.dice.oneIn(3) ? INTRINSICS : INSTRUCTIONS), x, w.other(x, depth));
};

const shifted: Recipe = (w, bits, count, depth) => {
  const x = w.operand(bits, count, depth);
  return w.binary(nameIn(w, SHIFTS), x, w.counts(x, depth));
};

const funnelled: Recipe = (w, bits, count, depth) => {
  const x = w.operand(bits, count, depth);
  const operands = [
    x,
    w.dice.oneIn(2) ? x : w.operand(bits, count, depth),
    w.dice.oneIn(4) ? w.other(x, 0) : w.counts(x, depth),
  ];
  const [isLeft, n] = [w.dice.oneIn(2), BigInt(bits)];
  const lanes = w.lanewise(operands, (high, low, by) => (high << n | low) >> (isLeft ? n - by % n : by % n));
  return w.define(w.intrinsic(isLeft ? "fshl" : "fshr", x, operands.map(typed)), bits, lanes);
};

const divided: Recipe = (w, bits, count, depth) => {
  const x = w.load(bits, count);
  const name = nameIn(w, DIVISIONS);
  const make = w.dice.oneIn(4) ? () => 1n << BigInt(w.dice.below(bits)) : () => w.number(bits);
  const divisors = w.constantLike(x, () => [signed(bits, make())].find((each) => each !== 0n && each !== -1n) ?? 3n);
  const dividend = depth % 2 ? x : w.binary("mul", w.binary("ashr", x, w.splat(x, bits - 3)), divisors);
  const result = w.binary(name, dividend, divisors);
  return w.dice.oneIn(2) ? result : w.resize(w.compare(result, w.splat(x, 0), w.dice.pick(["eq", "ne"])), bits);
};

const resized: Recipe = (w, bits, count, depth) => w.resize(w.operand(w.width(count), count, depth), bits);

const counted: Recipe = (w, bits, count, depth) => {
  const x = w.operand(bits, count, depth);
  const name = nameIn(w, COUNTS);
  const text = w.intrinsic(name, x, [typed(x), ...name.endsWith("z") ? ["i1 false"] : []]);
  return w.define(text, bits, w.lanewise([x], (lane) => BigInt(COUNTS[name](digits(lane, bits)))));
};

function booleans(w: Writer, count: number, depth: number): Vector {
  const x = w.operand(w.width(count), count, depth);
  return w.dice.pick([
    () => w.compare(x, w.other(x, depth)),
    () => w.compare(x, w.splat(x, -w.dice.below(2))),
    () => w.resize(x, 1),
    () => w.binary(nameIn(w, { ...INSTRUCTIONS, ...INTRINSICS }), w.compare(x, w.other(x, 0)), booleans(w, count, 0)),
  ])();
}

const chosen: Recipe = (w, bits, count, depth) => {
  if (w.dice.oneIn(4)) return w.resize(booleans(w, count, depth), bits);
  const x = w.operand(bits, count, depth);
  const y = w.other(x, depth);
  const sum = () => w.binary(w.dice.pick(["add", "sub"]), x, y);
  const [one, two] = listOf(2, () => w.dice.pick([() => x, () => y, sum, () => w.splat(x, -w.dice.below(2))])());
  return w.select(w.dice.oneIn(2) ? booleans(w, count, depth) : w.compare(x, w.dice.pick([y, one, two])), one, two);
};

const gathered: Recipe = (w, bits, count, depth) => {
  if (count > 16) return undefined;
  const from = w.dice.pick([count, count * 2]);
  const [x, y] = listOf(2, () => w.operand(bits, from, depth - 1));
  const mask = w.mask(count, from).map((index) => Math.max(index, 0));
  const pick = (index: number) => w.extract(index < from ? x : y, index % from);
  const name = nameIn(w, INSTRUCTIONS);
  const start = w.dice.below(INPUT_BYTES - from * bits / 4 + 1 || 1);
  const loaded = (index: number): [string, Lane] => {
    const offset = (start + index * bits / 8) % (INPUT_BYTES - 7);
    const address = w.line(`getelementptr i8, ptr %in, i32 ${offset}`);
    return [w.line(`load i${bits}, ptr ${address}, align 1`), w.read(offset, bits, 1)[0]];
  };
  const paired = (lane: number): [string, Lane] => {
    const [[one, a], [two, b]] = [0, 1].map((i) => pick((lane * 2 + i) % (from * 2)));
    return [
      w.line(`${name} i${bits} ${one}, ${two}`),
      a === undefined || b === undefined ? undefined : ALL[name](a, b, bits),
    ];
  };
  return w.build(bits, count, depth, w.dice.pick([(i) => pick(mask[i]), (i) => loaded(mask[i]), loaded, paired]));
};

/** Extends narrow lanes, works on them and perhaps on their neighbours, and clamps and truncates the result. */
const widened: Recipe = (w, bits, count, depth) => {
  const narrow = w.dice.pick([8, 16].filter((each) => each * count <= 256));
  if (narrow === undefined) return undefined;
  const wide = Math.max(w.width(count), narrow * 2);
  const signs = listOf(2, () => w.dice.oneIn(2));
  const sources = signs.map(() => w.operand(narrow, count * 2, depth - 1));
  const at = (parity: number) =>
    sources.map((x, i) => w.resize(w.shuffle(x, x, listOf(count, (k) => k * 2 + parity)), wide, signs[i]));
  const [x, y] = at(0);
  const distance = (d: Vector) => w.select(w.compare(d, w.splat(d, 0), "slt"), w.binary("sub", w.splat(d, 0), d), d);
  let result = w.dice.pick([
    () => w.binary("add", w.binary("mul", x, y), w.binary("mul", ...at(1))),
    () => w.binary("lshr", w.binary("add", w.binary("add", x, y), w.splat(x, 1)), w.splat(x, 1)),
    () => w.binary("lshr", w.binary("mul", x, y), w.splat(x, narrow)),
    () => distance(w.binary("sub", x, y)),
    () => w.binary(nameIn(w, INSTRUCTIONS), x, w.dice.oneIn(2) ? y : at(1)[0]),
  ])();
  if (bits < wide && w.dice.oneIn(2)) {
    const low = w.dice.pick([0n, -top(bits)]);
    result = w.binary("smin", w.binary("smax", result, w.splat(x, low)), w.splat(x, low + top(bits) * 2n - 1n));
  }
  return w.resize(result, bits);
};

/** Through floats that hold each number exactly. */
const converted: Recipe = (w, bits, count, depth) => {
  const any = w.operand(w.width(count), count, depth);
  const sign = w.dice.pick(["s", "u"]);
  const kept = Math.min(any.bits, bits, 24) - w.dice.below(2);
  const x = w.binary(sign === "s" ? "ashr" : "lshr", any, w.splat(any, any.bits - kept));
  const type = `<${count} x ${w.dice.pick(["float", "double"])}>`;
  const float = w.line(`${sign}itofp ${typed(x)} to ${type}`);
  const negated = w.line(`fneg ${type} ${float}`);
  const back = w.line(`fsub ${type} zeroinitializer, ${negated}`);
  const lanes = w.lanewise([x], (lane) => sign === "s" ? signed(x.bits, lane) : lane);
  return w.define(`fpto${sign}i ${type} ${back} to <${count} x i${bits}>`, bits, lanes);
};

/** Sums and differences of small floats, between neighbours or in alternate lanes, and their extremes. */
const inFloats: Recipe = (w, bits, count, depth) => {
  if (bits < 32 || count % 2 !== 0) return undefined;
  const type = `<${count} x ${bits === 32 ? "float" : "double"}>`;
  const sources = listOf(2, () => w.resize(w.operand(8, count, depth - 1), bits, true));
  const [x, y] = sources.map((each) => w.line(`sitofp ${typed(each)} to ${type}`));
  const moved = (one: string, two: string, mask: number[]) =>
    w.line(`shufflevector ${type} ${one}, ${type} ${two}, <${count} x i32> <${mask.map((index) => `i32 ${index}`)}>`);
  const dealt = (mask: number[]) => ({
    bits,
    text: "",
    lanes: mask.map((index) => sources.flatMap(({ lanes }) => lanes)[index]),
  });
  const back = (text: string, lanes: Lane[]) =>
    w.define(`fptosi ${type} ${text} to ${typeOf(sources[0])}`, bits, lanes);
  const side = w.dice.below(2);
  const kind = w.dice.pick(["add", "sub", "alternate", "min", "max"]);
  if (kind === "alternate") {
    const [sum, difference] = ["fadd", "fsub"].map((name) => w.line(`${name} ${type} ${x}, ${y}`));
    const [sums, differences] = [ALL.add, ALL.sub].map((meaning) => w.lanewise(sources, (a, b) => meaning(a, b, bits)));
    const mask = listOf(count, (i) => i + (i + side & 1) * count);
    return back(moved(difference, sum, mask), mask.map((index) => [...differences, ...sums][index]));
  }
  if (kind === "min" || kind === "max") {
    const call = w.call(type, `${kind}num.v${count}f${bits}`, [x, y].map((each) => `${type} ${each}`));
    return back(w.line(call.replace("call", "call nnan")), w.lanewise(sources, (a, b) => ALL[`s${kind}`](a, b, bits)));
  }
  const flip = w.dice.below(count);
  const masks = [side, 1 - side].map((parity) => listOf(count, (i) => (i ^ flip) % count * 2 + parity));
  const [left, right] = masks.map((mask) => moved(x, y, mask));
  return back(
    w.line(`f${kind} ${type} ${left}, ${right}`),
    w.lanewise(masks.map(dealt), (a, b) => ALL[kind](a, b, bits)),
  );
};

/** Four vectors in turn, or one lane put in a place that is not a constant. */
const rearranged: Recipe = (w, bits, count, depth) => {
  if (count % 4 === 0 && w.dice.oneIn(2)) {
    const joined = () => w.shuffle(w.load(bits, count / 4), w.load(bits, count / 4), listOf(count / 2, (i) => i));
    return w.shuffle(joined(), joined(), listOf(count, (i) => i % 4 * count / 4 + (i >> 2)));
  }
  const [x, y] = listOf(2, () => w.operand(bits, count, depth));
  const [from, to] = listOf(2, () => {
    const [text, byte] = w.extract(w.load(8, 2), 0);
    return { text: w.line(`urem i32 ${w.line(`zext i8 ${text} to i32`)}, ${count}`), lane: Number(byte) % count };
  });
  const lane = w.line(`extractelement ${typed(y)}, i32 ${from.text}`);
  return w.define(
    `insertelement ${typed(x)}, i${bits} ${lane}, i32 ${to.text}`,
    bits,
    x.lanes.with(to.lane, y.lanes[from.lane]),
  );
};

// deno-fmt-ignore
const RECIPES: Recipe[] = [
  shuffled, shuffled, shuffled, shuffled, shuffled, cast, cast, arithmetic, arithmetic, shifted, shifted, funnelled,
  divided, resized, resized, counted, chosen, chosen, gathered, widened, converted, inFloats, rearranged,
];

/** Masks and shifts by one constant, which decide what bits of their operands matter. */
const onBits: Recipe = (w, bits, count, depth) => {
  const x = w.operand(bits, count, depth + w.dice.below(2));
  const [low, high] = listOf(2, () => 1n << BigInt(w.dice.below(bits + 1)));
  return w.dice.oneIn(2)
    ? w.binary(nameIn(w, SHIFTS), x, w.splat(x, w.dice.below(bits)))
    : w.binary(w.dice.pick(["and", "and", "or", "xor", "add"]), x, w.splat(x, w.dice.pick([high - low, low, ~low])));
};

/** Clears or flips the top bit of each lane, as a float's sign. */
const onSigns: Recipe = (w, bits, count, depth) => {
  if (bits < 32) return undefined;
  const x = w.operand(bits, count, depth);
  const type = `<${count} x ${bits === 32 ? "float" : "double"}>`;
  const floats = `${type} ${w.line(`bitcast ${typed(x)} to ${type}`)}`;
  const flips = w.dice.oneIn(2);
  const result = w.line(flips ? `fneg ${floats}` : w.call(type, `fabs.v${count}f${bits}`, [floats]));
  const lanes = w.lanewise([x], (lane) => flips ? lane ^ top(bits) : lane & top(bits) - 1n);
  return w.define(`bitcast ${type} ${result} to ${typeOf(x)}`, bits, lanes);
};

/** Few kinds of operation meet each other more often than many do. */
const THEMES = [RECIPES, RECIPES, [shuffled], [shuffled, shuffled, cast], [
  onBits,
  onBits,
  onBits,
  onSigns,
  cast,
  resized,
  shuffled,
]];

/** The type and name of what the function stores, and its lanes. */
function ending(w: Writer, x: Vector): [string, number, Lane[]] {
  const { bits, lanes } = x;
  const reduced = (name: string, of: Vector): [string, Lane] => [
    w.line(w.call(`i${of.bits}`, `vector.reduce.${name}.v${of.lanes.length}i${of.bits}`, [typed(of)])),
    of.lanes.includes(undefined)
      ? undefined
      : of.lanes.reduce((a, b) => BigInt.asUintN(of.bits, ALL[name](a, b, of.bits))),
  ];
  const scalar = (
    [text, lane]: [string, Lane],
    width = bits,
  ): [string, number, Lane[]] => [`i${width} ${text}`, width, [lane]];
  const flag = (text: string, lane: Lane) => scalar([w.line(`zext i1 ${text} to i8`), lane], 8);
  switch (w.dice.below(12)) {
    case 0:
      return scalar(w.extract(x, w.dice.below(lanes.length)));
    case 1:
      return scalar(reduced(w.dice.pick("add add mul and or xor umin umax smin smax".split(" ")), x));
    case 2: {
      const [name, bound] = w.dice.pick([["or", 0n], ["and", -1n]] as const);
      const [text, lane] = reduced(name, x);
      return flag(
        w.line(`icmp eq i${bits} ${text}, ${bound}`),
        lane === undefined ? lane : BigInt(signed(bits, lane) === bound),
      );
    }
    case 3: {
      const test = booleans(w, lanes.length, 1);
      const packed = w.line(`bitcast ${typed(test)} to i${lanes.length}`);
      const text = lanes.length === 64 ? packed : w.line(`zext i${lanes.length} ${packed} to i64`);
      return scalar([text, w.regroup(test.lanes, 1, lanes.length)[0]], 64);
    }
    case 4: {
      const name = nameIn(w, { ...INSTRUCTIONS, ...INTRINSICS });
      for (let half = lanes.length >> w.dice.pick([1, 1, 2]); half >= 1; half >>= 1) {
        x = w.binary(name, x, w.shuffle(x, x, lanes.map((_, i) => i < half ? i + half : -1)));
      }
      return scalar(w.extract(x, 0));
    }
    default:
      return [typed(x), bits, lanes];
  }
}

/** Runs so many functions, each with these attributes, and checks every byte that is not poison. */
export async function checkVectorPrograms(machine: NativeMachine, seed: number, count: number, attributes = "") {
  const dice = new Dice(seed);
  const input = listOf(INPUT_BYTES, (i) => i < 192 || dice.oneIn(4) ? dice.below(256) : dice.pick([0, 0, 255, 128]));
  const declarations = new Set<string>();
  const cases = listOf(count, (i) => {
    const w = new Writer(dice, input, machine.triple.startsWith("s390x"), declarations);
    w.recipes = dice.pick(THEMES);
    const bits = dice.pick([8, 16, 32, 64]);
    const lanes = dice.oneIn(10) ? dice.pick([2, 3, 5, 6, 12]) : dice.pick([128, 128, 128, 256, 256, 512, 64]) / bits;
    const [stored, width, values] = ending(w, w.operand(bits, lanes, dice.pick([1, 2, 2, 3])));
    const body = [...w.lines, `store ${stored}, ptr %out, align 1`, "ret void"].join("\n  ");
    return {
      ir: `define void @f${i}(ptr %in, ptr %out) ${attributes} {\n  ${body}\n}`,
      bytes: w.regroup(values, width, 8),
    };
  });
  const table = `@functions = global [${count} x ptr] [${cases.map((_, i) => `ptr @f${i}`)}]`;
  const c = `#include <stdio.h>
    extern void (*functions[])(unsigned char *, unsigned char *);
    unsigned char in[] = {${input}}, sizes[] = {${cases.map(({ bytes }) => bytes.length)}}, out[128];
    int main() {
      for (int i = 0; i < ${count}; i++) {
        functions[i](in, out);
        for (int k = 0; k < sizes[i]; k++) printf("%d ", out[k]);
        puts("");
      }
    }`;
  const lines = (await machine.run([...cases.map(({ ir }) => ir), ...declarations, table].join("\n"), { c })).split(
    "\n",
  );
  cases.forEach(({ ir, bytes }, i) => {
    const found = lines[i].trim().split(" ").map(BigInt);
    const expected = bytes.map((byte, k) => byte ?? found[k]);
    assert(String(found) === String(expected), `${ir}\ngives ${found}\n  not ${expected}`);
  });
}
