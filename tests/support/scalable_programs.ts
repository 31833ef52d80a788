/**
 * Random programs on scalable vectors. Each is also written with the fixed vectors that one `vscale` makes of them, and
 * the two must store the same bytes.
 */

import { Dice } from "../../api/testing/dice.ts";

interface Value {
  name: string;
  lanes: number;
  element: string;
  uses: number;
}

/** What a target has. */
export interface Repertoire {
  lanes: number[];
  floats: string[];
}

const INTEGERS = ["i8", "i16", "i32", "i64"];
const FLOAT_BITS: Record<string, number> = { half: 16, bfloat: 16, float: 32, double: 64 };
const bitsOf = (element: string) => FLOAT_BITS[element] ?? (element === "ptr" ? 64 : Number(element.slice(1)));
const isFloat = (element: string) => element in FLOAT_BITS;

/** The input has so many random bytes, and then as many in which no float is a NaN. */
const INPUT_BYTES = 1 << 14;
const OUTPUT_BYTES = 1 << 17;
/** A vector's least bits stay within this. */
const MOST_BITS = 512;

class Writer {
  lines: string[] = [];
  helpers: string[] = [];
  pool: Value[] = [];
  block = "entry";
  count = 0;
  written = 0;

  /** Without `isScalable`, the vectors are fixed. */
  constructor(
    readonly dice: Dice,
    readonly repertoire: Repertoire,
    readonly name: string,
    readonly vscale: number,
    readonly isScalable: boolean,
    readonly declarations: Map<string, string>,
  ) {}

  type(lanes: number, element: string) {
    return `<${this.isScalable ? `vscale x ${lanes}` : lanes * this.vscale} x ${element}>`;
  }

  typed(value: Value) {
    value.uses++;
    return `${this.type(value.lanes, value.element)} ${value.name}`;
  }

  bare(value: Value) {
    value.uses++;
    return value.name;
  }

  emit(text: string) {
    this.lines.push(`%v${++this.count} = ${text}`);
    return `%v${this.count}`;
  }

  make(lanes: number, element: string, text: string): Value {
    return { name: this.emit(text), lanes, element, uses: 0 };
  }

  /** `overloads` are the types in the intrinsic's name. */
  call(result: string, stem: string, overloads: string[], operands: string[], flags = "") {
    const mangled = overloads.map((type) =>
      type.replace(
        /<(vscale x )?(\d+) x (\w+)>/,
        (_, scalable, lanes, element) => `${scalable ? "nx" : ""}v${lanes}${element}`,
      )
        .replace("bfloat", "bf16").replace("half", "f16").replace("float", "f32").replace("double", "f64").replace(
          "ptr",
          "p0",
        )
    );
    const name = ["@llvm", stem, ...mangled].join(".");
    const types = operands.map((operand) => /^(<[^>]*>|\w+)/.exec(operand)![0]);
    this.declarations.set(name, `declare ${result} ${name}(${types})`);
    return `call ${flags} ${result} ${name}(${operands})`;
  }

  lanewise(stem: string, operands: Value[], extra: string[] = []) {
    const { lanes, element } = operands[0], type = this.type(lanes, element);
    return this.make(
      lanes,
      element,
      this.call(type, stem, [type], [...operands.map((each) => this.typed(each)), ...extra]),
    );
  }

  binary(opcode: string, left: Value, right: Value) {
    return this.make(left.lanes, left.element, `${opcode} ${this.typed(left)}, ${this.bare(right)}`);
  }

  cast(opcode: string, value: Value, element: string, lanes = value.lanes) {
    return this.make(lanes, element, `${opcode} ${this.typed(value)} to ${this.type(lanes, element)}`);
  }

  select(mask: Value, yes: Value, no: Value) {
    return this.make(yes.lanes, yes.element, `select ${this.typed(mask)}, ${this.typed(yes)}, ${this.typed(no)}`);
  }

  splat(lanes: number, element: string, literal: string | number | bigint): Value {
    return { name: `splat (${element} ${literal})`, lanes, element, uses: 0 };
  }

  literal(element: string) {
    const { dice } = this, bits = bitsOf(element);
    if (isFloat(element)) return dice.pick(["0.0", "-0.0", "1.0", "0.5", "2.0", "-3.5", "100.0", "0.125", "-1.0"]);
    const any = dice.pick([
      0n,
      1n,
      -1n,
      3n,
      15n,
      -16n,
      127n,
      200n,
      255n,
      256n,
      -768n,
      0xff00n,
      0x0ff0n,
      dice.bits(7),
      dice.bits(bits),
    ]);
    return bits === 1 ? String(any % 2n !== 0n) : BigInt.asIntN(bits, any);
  }

  /** `vscale` times so many. */
  scaled(count: number, type = "i64") {
    const vscale = this.isScalable ? this.emit(this.call(type, "vscale", [type], [])) : this.vscale;
    if (!this.isScalable) this.count++;
    return this.emit(`mul ${type} ${vscale}, ${count}`);
  }

  below(limit: string | number) {
    return this.emit(`urem i64 ${this.scalar("i64")}, ${limit}`);
  }

  /** Somewhere in the input, for lanes of this element. */
  source(element: string) {
    const { dice } = this;
    const start = this.emit(
      `getelementptr i8, ptr %in, i64 ${(isFloat(element) ? INPUT_BYTES : 0) + 4096 + 8 * dice.below(64)}`,
    );
    if (dice.oneIn(3)) return this.emit(`getelementptr ${element}, ptr ${start}, i64 %n`);
    return dice.oneIn(3)
      ? this.emit(`getelementptr ${this.type(4, "i32")}, ptr ${start}, i64 ${dice.below(20) - 10}`)
      : start;
  }

  /** The next unused bytes of the output. */
  destination(bytes: number) {
    this.written += bytes + 15 & ~15;
    return this.emit(`getelementptr i8, ptr %out, i64 ${this.written - (bytes + 15 & ~15)}`);
  }

  scalar(element: string) {
    if (element === "i1") return this.emit(`trunc i8 ${this.scalar("i8")} to i1`);
    return this.emit(`load ${element}, ptr ${this.source(element)}, align 1`);
  }

  spread(lanes: number, element: string, scalar: string) {
    const type = this.type(lanes, element);
    const first = this.emit(`insertelement ${type} poison, ${element} ${scalar}, i64 0`);
    return this.make(
      lanes,
      element,
      `shufflevector ${type} ${first}, ${type} poison, ${this.type(lanes, "i32")} zeroinitializer`,
    );
  }

  load(lanes: number, element: string) {
    return this.make(lanes, element, `load ${this.type(lanes, element)}, ptr ${this.source(element)}, align 1`);
  }

  elementFor(lanes: number, choices = [...INTEGERS, ...this.repertoire.floats]) {
    const fitting = choices.filter((element) => lanes * bitsOf(element) <= MOST_BITS);
    return this.dice.pick(fitting.length > 0 ? fitting : choices.slice(0, 1));
  }

  /** An earlier value, or a new one. Those that are new are used once, and so may fuse. */
  get(lanes: number, element: string, depth = 1): Value {
    const { dice } = this;
    const known = this.pool.filter((each) => each.lanes === lanes && each.element === element);
    if (known.length > 0 && dice.oneIn(3)) return dice.pick(known);
    if (element === "i1") return depth < 0 ? this.compare(lanes, depth) : this.mask(lanes, depth - 1);
    if (depth > 0 && !dice.oneIn(3)) return this.compute(lanes, element, depth - 1);
    if (dice.oneIn(4)) return this.splat(lanes, element, this.literal(element));
    return dice.oneIn(6) ? this.spread(lanes, element, this.scalar(element)) : this.load(lanes, element);
  }

  /** Which NaN an operation gives is left open. */
  withoutNaN(value: Value) {
    const isNaN = this.make(value.lanes, "i1", `fcmp uno ${this.typed(value)}, zeroinitializer`);
    return this.select(isNaN, this.splat(value.lanes, value.element, "7.0"), value);
  }

  compare(lanes: number, depth: number) {
    const element = this.elementFor(lanes);
    const condition = this.dice.pick(
      (isFloat(element)
        ? "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"
        : "eq ne ugt uge ult ule sgt sge slt sle").split(" "),
    );
    const [left, right] = [0, 1].map(() => this.get(lanes, element, depth));
    return this.make(
      lanes,
      "i1",
      `${isFloat(element) ? "f" : "i"}cmp ${condition} ${this.typed(left)}, ${this.bare(right)}`,
    );
  }

  mask(lanes: number, depth: number): Value {
    const { dice } = this, type = this.type(lanes, "i1");
    const other = () => this.get(lanes, "i1", depth);
    return dice.pick([
      () => this.compare(lanes, depth + 1),
      () => this.compare(lanes, depth + 1),
      () => this.binary(dice.pick(["and", "and", "or", "xor", "add", "mul"]), other(), other()),
      () => this.binary("xor", other(), this.splat(lanes, "i1", "true")),
      () => this.binary(`icmp ${dice.pick(["eq", "ne", "ult", "uge", "sgt", "sle"])}`, other(), other()),
      () => this.select(other(), other(), dice.oneIn(2) ? other() : this.splat(lanes, "i1", this.literal("i1"))),
      () => this.cast("trunc", this.get(lanes, this.elementFor(lanes, INTEGERS), depth), "i1"),
      () => this.spread(lanes, "i1", this.scalar("i1")),
      () => this.move(lanes, "i1", depth),
      () => {
        const count = dice.pick(["i32", "i64"]), start = dice.pick([0, 3, -9]);
        const end = this.emit(`add i64 ${this.below(lanes * this.vscale + 3)}, ${start === -9 ? 0 : start}`);
        const operands = [
          `${count} ${start}`,
          `${count} ${count === "i32" ? this.emit(`trunc i64 ${end} to i32`) : end}`,
        ];
        return this.make(lanes, "i1", this.call(type, "get.active.lane.mask", [type, count], operands));
      },
    ])();
  }

  integer(lanes: number, element: string, depth: number): Value {
    const { dice } = this, bits = bitsOf(element), type = this.type(lanes, element);
    const other = () => this.get(lanes, element, depth);
    const constant = (value: number | bigint) => this.splat(lanes, element, value);
    return dice.pick([
      () => this.binary(dice.pick(["add", "sub", "mul", "and", "or", "xor"]), other(), other()),
      () => this.binary(dice.pick(["add", "sub"]), other(), this.binary("mul", other(), other())),
      () =>
        this.binary("add", other(), this.binary(dice.pick(["shl", "lshr", "ashr"]), other(), constant(dice.below(5)))),
      () =>
        this.binary(
          dice.pick(["add", "sub"]),
          other(),
          this.select(
            this.get(lanes, "i1", depth),
            dice.oneIn(2) ? other() : this.binary("mul", other(), other()),
            constant(0),
          ),
        ),
      () => {
        const pair = [other(), other()], condition = dice.pick(["sgt", "sle", "ult", "uge", "eq"]);
        const mask = this.make(lanes, "i1", `icmp ${condition} ${this.typed(pair[0])}, ${this.bare(pair[1])}`);
        if (dice.oneIn(2)) pair.reverse();
        return this.select(mask, pair[0], pair[1]);
      },
      () => this.binary("and", other(), this.binary("xor", other(), constant(-1))),
      () => {
        const count = dice.oneIn(2) ? constant(dice.below(bits)) : this.binary("and", other(), constant(bits - 1));
        return this.binary(dice.pick(["shl", "lshr", "ashr"]), other(), count);
      },
      () => {
        const divisor = dice.oneIn(2)
          ? constant(dice.pick([2, 3, 7, 8, 10, 64, 100, -4, -7, -128]))
          : this.binary("or", this.binary("and", other(), constant(-3)), constant(1));
        return this.binary(dice.pick(["sdiv", "udiv", "srem", "urem"]), other(), divisor);
      },
      () =>
        this.lanewise(dice.pick("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split(" ")), [
          other(),
          other(),
        ]),
      () => this.lanewise(dice.pick(["abs", "ctlz", "cttz"]), [other()], ["i1 false"]),
      () => this.lanewise(dice.pick(["ctpop", "bitreverse", ...bits > 8 ? ["bswap"] : []]), [other()]),
      () => this.lanewise(dice.pick(["sshl.sat", "ushl.sat"]), [other(), constant(dice.below(bits))]),
      () => this.lanewise(dice.pick(["fshl", "fshr"]), [other(), other(), other()]),
      () => {
        const sign = dice.pick(["s", "u"]), pair = [other(), other()];
        return this.binary("sub", this.lanewise(`${sign}max`, pair), this.lanewise(`${sign}min`, pair));
      },
      () => {
        const stem = `${dice.pick(["s", "u"])}${dice.pick(["add", "sub", "mul"])}.with.overflow`;
        const pair = `{${type}, ${this.type(lanes, "i1")}}`;
        const both = this.emit(this.call(pair, stem, [type], [this.typed(other()), this.typed(other())]));
        const [sum, overflows] = [element, "i1"].map((each, i) =>
          this.make(lanes, each, `extractvalue ${pair} ${both}, ${i}`)
        );
        return this.select(overflows, constant(5), sum);
      },
      () => {
        const from = this.elementFor(lanes, ["i1", ...INTEGERS].filter((each) => each !== element));
        return this.cast(
          bitsOf(from) > bits ? "trunc" : dice.pick(["sext", "zext"]),
          this.get(lanes, from, depth),
          element,
        );
      },
      () => {
        const from = this.get(lanes, this.elementFor(lanes, this.repertoire.floats), depth);
        const overloads = [type, this.type(lanes, from.element)];
        return this.make(
          lanes,
          element,
          this.call(type, `fpto${dice.pick(["s", "u"])}i.sat`, overloads, [this.typed(from)]),
        );
      },
      () => {
        const small = this.load(lanes, this.elementFor(lanes, this.repertoire.floats));
        const scaled = this.binary("fmul", small, this.splat(lanes, small.element, "60.0"));
        return dice.oneIn(2)
          ? this.cast("fptosi", scaled, element)
          : this.cast("fptoui", this.lanewise("fabs", [scaled]), element);
      },
      () => {
        const steps = this.make(lanes, element, this.call(type, "stepvector", [type], []));
        return this.binary(
          "add",
          dice.oneIn(2) ? steps : this.binary("mul", steps, this.get(lanes, element, 0)),
          this.get(lanes, element, 0),
        );
      },
      () => {
        const from = dice.pick(INTEGERS), fromLanes = lanes * bits / bitsOf(from);
        return this.repertoire.lanes.includes(fromLanes)
          ? this.cast("bitcast", this.get(fromLanes, from, depth), element, lanes)
          : other();
      },
      () => {
        if (bits === 64) return other();
        const wide = `i${2 * bits}`, extend = dice.pick(["sext", "zext"]);
        const [left, right] = [other(), other()].map((each) => this.cast(extend, each, wide));
        const one = this.splat(lanes, wide, 1);
        return this.cast(
          "trunc",
          dice.pick([
            () => this.binary("lshr", this.binary("mul", left, right), this.splat(lanes, wide, bits)),
            () => this.lanewise("abs", [this.binary("sub", left, right)], ["i1 false"]),
            () => this.binary("lshr", this.binary("add", left, right), one),
            () => this.binary("lshr", this.binary("add", this.binary("add", left, one), right), one),
          ])(),
          element,
        );
      },
    ])();
  }

  float(lanes: number, element: string, depth: number): Value {
    const { dice } = this;
    const other = () => this.get(lanes, element, depth);
    const negated = () => dice.oneIn(3) ? this.make(lanes, element, `fneg ${this.typed(other())}`) : other();
    const zero = this.splat(lanes, element, "0.0");
    /** Small whole numbers, whose products and sums are exact however they are fused. */
    const whole = () =>
      this.cast("sitofp", this.binary("ashr", this.load(lanes, "i8"), this.splat(lanes, "i8", 5)), element);
    return dice.pick([
      () => this.binary(dice.pick(["fadd", "fsub", "fmul", "fdiv"]), other(), other()),
      () => this.lanewise(dice.pick("fabs sqrt floor ceil trunc rint nearbyint round roundeven".split(" ")), [other()]),
      () => this.lanewise("fabs", [this.binary("fsub", other(), other())]),
      () => this.lanewise(dice.pick(["minimum", "maximum"]), [other(), other()]),
      () => this.binary("fadd", this.lanewise(dice.pick(["minnum", "maxnum"]), [other(), other()]), zero),
      () => dice.oneIn(2) ? this.binary("frem", other(), other()) : this.lanewise("atan2", [other(), other()]),
      () => this.lanewise("copysign", [other(), this.withoutNaN(other())]),
      () => bitsOf(element) < 32 ? negated() : this.lanewise("fma", [negated(), negated(), negated()]),
      () => {
        const pair = [this.binary("fmul contract", whole(), whole()), whole()];
        if (dice.oneIn(2)) pair.reverse();
        return this.binary("fadd", this.binary(`${dice.pick(["fadd", "fsub"])} contract`, pair[0], pair[1]), zero);
      },
      () =>
        this.binary(
          "fadd",
          other(),
          this.select(this.get(lanes, "i1", depth), other(), this.splat(lanes, element, "-0.0")),
        ),
      () => {
        const from = this.elementFor(lanes, ["i1", ...INTEGERS]);
        return this.cast(dice.pick(["sitofp", "uitofp"]), this.get(lanes, from, depth), element);
      },
      () => {
        const from = this.elementFor(lanes, this.repertoire.floats);
        if (bitsOf(from) === bitsOf(element)) return other();
        return this.cast(bitsOf(from) > bitsOf(element) ? "fptrunc" : "fpext", this.get(lanes, from, depth), element);
      },
    ])();
  }

  interleave(fields: Value[]) {
    const { lanes, element } = fields[0], whole = this.type(lanes * fields.length, element);
    const operands = fields.map((field) => this.typed(field));
    return this.make(
      lanes * fields.length,
      element,
      this.call(whole, `vector.interleave${fields.length}`, [whole], operands),
    );
  }

  field(whole: Value, count: number) {
    const lanes = whole.lanes / count, all = `{${new Array(count).fill(this.type(lanes, whole.element))}}`;
    const fields = this.emit(
      this.call(all, `vector.deinterleave${count}`, [this.type(whole.lanes, whole.element)], [this.typed(whole)]),
    );
    return this.make(lanes, whole.element, `extractvalue ${all} ${fields}, ${this.dice.below(count)}`);
  }

  /** A scalable part's index counts in units of `vscale`. */
  partIndex(lane: number) {
    return `i64 ${this.isScalable ? lane : lane * this.vscale}`;
  }

  move(lanes: number, element: string, depth: number): Value {
    const { dice, repertoire } = this, type = this.type(lanes, element);
    const other = (count = lanes) => this.get(count, element, depth - 1);
    const canDouble = 2 * lanes * Math.max(8, bitsOf(element)) <= MOST_BITS,
      canHalve = repertoire.lanes.includes(lanes / 2);
    return dice.pick([
      () => this.lanewise("vector.reverse", [other()]),
      () =>
        this.lanewise(`vector.splice.${dice.pick(["left", "right"])}`, [other(), other()], [
          `i32 ${dice.pick([1, dice.below(lanes)]) % lanes}`,
        ]),
      () => {
        const index = dice.oneIn(2) ? dice.below(lanes) : this.below(lanes * this.vscale);
        return this.make(
          lanes,
          element,
          `insertelement ${this.typed(other())}, ${element} ${this.scalar(element)}, i64 ${index}`,
        );
      },
      () => canHalve ? this.interleave([other(lanes / 2), other(lanes / 2)]) : other(),
      () => canDouble ? this.field(other(2 * lanes), 2) : other(),
      () => lanes <= 4 ? this.field(this.interleave([other(), other(), other()]), 3) : other(),
      () => {
        if (!canDouble) return other();
        const operands = [this.typed(other(2 * lanes)), this.partIndex(lanes * dice.below(2))];
        return this.make(
          lanes,
          element,
          this.call(type, "vector.extract", [type, this.type(2 * lanes, element)], operands),
        );
      },
      () => {
        if (!canHalve) return other();
        const operands = [this.typed(other()), this.typed(other(lanes / 2)), this.partIndex(lanes / 2 * dice.below(2))];
        return this.make(
          lanes,
          element,
          this.call(type, "vector.insert", [type, this.type(lanes / 2, element)], operands),
        );
      },
      () => {
        const length = Math.min(lanes * this.vscale, dice.pick([2, 4, lanes, 2 * lanes])),
          fixed = `<${length} x ${element}>`;
        const at = () => `i64 ${length * dice.below(lanes * this.vscale / length) * dice.below(2)}`;
        const part = this.emit(this.call(fixed, "vector.extract", [fixed, type], [this.typed(other()), at()]));
        return this.make(
          lanes,
          element,
          this.call(type, "vector.insert", [type, fixed], [this.typed(other()), `${fixed} ${part}`, at()]),
        );
      },
      () => this.make(lanes, element, `select i1 ${this.scalar("i1")}, ${this.typed(other())}, ${this.typed(other())}`),
    ])();
  }

  /** Addresses of elements near `start`. */
  pointers(lanes: number, element: string, start: string) {
    const { dice } = this;
    const bytes = this.binary("and", this.get(lanes, "i8", 0), this.splat(lanes, "i8", dice.pick([63, -97])));
    const wider = dice.pick(["i8", "i32", "i64"]);
    const indices = wider === "i8" ? bytes : this.cast(dice.pick(["sext", "zext"]), bytes, wider);
    const stepped = dice.pick([element, element, `[2 x ${element}]`, ...isFloat(element) ? [] : ["i8"]]);
    const inner = stepped[0] === "[" && dice.oneIn(2) ? ", i64 1" : "";
    const pointers = this.make(lanes, "ptr", `getelementptr ${stepped}, ptr ${start}, ${this.typed(indices)}${inner}`);
    return dice.oneIn(4) ? this.make(lanes, "ptr", `freeze ${this.typed(pointers)}`) : pointers;
  }

  access(lanes: number, element: string, depth: number): Value {
    const { dice } = this, type = this.type(lanes, element);
    const otherwise = () => dice.oneIn(2) ? `${type} zeroinitializer` : this.typed(this.get(lanes, element, 0));
    const mask = () => this.typed(dice.oneIn(4) ? this.splat(lanes, "i1", "true") : this.get(lanes, "i1", depth));
    const count = 2 + dice.below(4);
    return dice.pick([
      () =>
        this.make(
          lanes,
          element,
          this.call(type, "masked.load", [type, "ptr"], [`ptr ${this.source(element)}`, mask(), otherwise()]),
        ),
      () => {
        if (lanes > 8) return this.load(lanes, element);
        const operands = [this.typed(this.pointers(lanes, element, this.source(element))), mask(), otherwise()];
        return this.make(lanes, element, this.call(type, "masked.gather", [type, this.type(lanes, "ptr")], operands));
      },
      () =>
        lanes * bitsOf(element) > 256 || lanes > 16
          ? this.load(lanes, element)
          : this.field(this.load(lanes * count, element), count),
      () => {
        const slot = `%slot${++this.count}`;
        this.lines.unshift(`${slot} = alloca ${type}, i32 2, align ${dice.pick([16, 16, 16, 64])}`);
        const second = this.emit(`getelementptr ${type}, ptr ${slot}, i64 1`);
        for (const place of [second, slot]) {
          this.lines.push(`store ${this.typed(this.get(lanes, element, 0))}, ptr ${place}, align 1`);
        }
        this.lines.push(`store ${element} ${this.scalar(element)}, ptr ${slot}`);
        return this.make(lanes, element, `load ${type}, ptr ${dice.pick([slot, second])}, align 1`);
      },
    ])();
  }

  compute(lanes: number, element: string, depth: number): Value {
    const { dice } = this;
    const arithmetic = (within: number) =>
      isFloat(element) ? this.float(lanes, element, within) : this.integer(lanes, element, within);
    const choice = dice.below(10);
    if (choice === 0) return this.move(lanes, element, depth);
    if (choice === 1) return this.access(lanes, element, depth);
    if (choice > 3) return arithmetic(depth);
    const kept = this.get(lanes, element, 0), mask = this.get(lanes, "i1", depth);
    if (choice === 2) return this.select(mask, this.get(lanes, element, depth), kept);
    const pair = [kept, this.get(lanes, element, depth)];
    if (dice.oneIn(2)) pair.reverse();
    const changed = !isFloat(element) && dice.oneIn(3) ? this.lanewise(dice.pick(["smin", "umax"]), pair) : this.binary(
      dice.pick(isFloat(element) ? ["fadd", "fsub", "fmul", "fdiv"] : ["add", "sub", "mul", "and", "xor"]),
      pair[0],
      pair[1],
    );
    return this.select(mask, changed, kept);
  }

  shown(value: Value) {
    return value.element === "i1"
      ? this.cast("zext", value, "i8")
      : isFloat(value.element)
      ? this.withoutNaN(value)
      : value;
  }

  bytesOf({ lanes, element }: Value) {
    return lanes * this.vscale * bitsOf(element) / 8;
  }

  show(value: Value) {
    const { dice } = this, shown = this.shown(value), { lanes, element } = shown;
    const type = this.type(lanes, element), mask = () => this.get(lanes, "i1", 0);
    const store = (stored: Value, active?: Value) => {
      const place = `ptr ${this.destination(this.bytesOf(stored))}`, own = this.type(stored.lanes, element);
      const operands = [this.typed(stored), place];
      this.lines.push(
        active
          ? this.call("void", "masked.store", [own, "ptr"], [...operands, this.typed(active)])
          : `store ${operands}, align 1`,
      );
    };
    const choice = dice.below(10);
    if (choice === 0) return store(shown, mask());
    if (choice === 1 && lanes <= 8) {
      const middle = this.emit(`getelementptr i8, ptr ${this.destination(6144)}, i64 2048`);
      const operands = [this.typed(shown), this.typed(this.pointers(lanes, element, middle)), this.typed(mask())];
      return void this.lines.push(this.call("void", "masked.scatter", [type, this.type(lanes, "ptr")], operands));
    }
    if (choice !== 2 || lanes * bitsOf(element) > 256 || lanes > 16) return store(shown);
    const fields = [shown, ...dice.some(1, 3, () => this.load(lanes, element))],
      active = dice.oneIn(3) ? mask() : undefined;
    store(this.interleave(fields), active && this.interleave(fields.map(() => active)));
  }

  showScalar(element: string, scalar: string) {
    const bits = element === "i1" ? "i8" : element;
    if (element === "i1") scalar = this.emit(`zext i1 ${scalar} to i8`);
    if (isFloat(element)) {
      scalar = this.emit(`select i1 ${this.emit(`fcmp ueq ${bits} ${scalar}, 0.0`)}, ${bits} 0.0, ${bits} ${scalar}`);
    }
    this.lines.push(`store ${bits} ${scalar}, ptr ${this.destination(8)}`);
  }

  fold(value: Value) {
    const { dice } = this, { lanes, element } = value, type = this.type(lanes, element);
    const reduce = (name: string, ...start: string[]) =>
      this.showScalar(
        element,
        this.emit(this.call(element, `vector.reduce.${name}`, [type], [...start, this.typed(value)])),
      );
    if (dice.oneIn(3)) {
      const last = () => this.emit(`sub i32 ${this.scaled(lanes, "i32")}, 1`);
      const index = dice.pick([
        () => `i64 ${dice.below(lanes * this.vscale)}`,
        () => `i64 ${this.below(lanes * this.vscale)}`,
        () => `i32 ${last()}`,
      ])();
      return this.showScalar(element, this.emit(`extractelement ${this.typed(value)}, ${index}`));
    }
    if (isFloat(element)) {
      return dice.oneIn(2)
        ? reduce("fadd", `${element} ${this.scalar(element)}`)
        : reduce(dice.pick(["fmin", "fmax", "fminimum", "fmaximum"]));
    }
    if (element === "i1" && dice.oneIn(2)) {
      return this.showScalar(
        "i32",
        this.emit(this.call("i32", "experimental.cttz.elts", ["i32", type], [this.typed(value), "i1 false"])),
      );
    }
    const ratio = dice.pick([2, 4, 8]), wide = `i${bitsOf(element) * ratio}`;
    if (!INTEGERS.includes(wide) || element === "i1" || lanes > 16 || !this.repertoire.lanes.includes(lanes / ratio)) {
      return reduce(dice.pick("add mul and or xor smin smax umin umax".split(" ")));
    }
    const extended = (narrow: Value) => this.cast(dice.pick(["sext", "zext"]), narrow, wide);
    let terms = dice.oneIn(3)
      ? extended(value)
      : this.binary("mul", extended(value), extended(this.load(lanes, element)));
    if (dice.oneIn(3)) terms = this.select(this.get(lanes, "i1", 0), terms, { ...terms, name: "zeroinitializer" });
    const sum = this.type(lanes / ratio, wide),
      operands = [this.typed(this.load(lanes / ratio, wide)), this.typed(terms)];
    const partial = this.emit(this.call(sum, "vector.partial.reduce.add", [sum, this.type(lanes, wide)], operands));
    this.showScalar(wide, this.emit(this.call(wide, "vector.reduce.add", [sum], [`${sum} ${partial}`])));
  }

  any(depth = 2) {
    const lanes = this.dice.pick(this.repertoire.lanes);
    return this.dice.oneIn(6) ? this.mask(lanes, depth - 1) : this.compute(lanes, this.elementFor(lanes), depth);
  }

  start(block: string) {
    this.lines.push(`${block}:`);
    this.block = block;
  }

  /** The value itself, as half of a longer vector. */
  rejoined(value: Value) {
    const { lanes, element } = value, [half, whole] = [lanes, 2 * lanes].map((count) => this.type(count, element));
    const operands = [`${whole} zeroinitializer`, this.typed(value), "i64 0"];
    const joined = this.emit(this.call(whole, "vector.insert", [whole, half], operands));
    return this.make(lanes, element, this.call(half, "vector.extract", [half, whole], [`${whole} ${joined}`, "i64 0"]));
  }

  /** A loop or a conditional that carries one value. */
  flow() {
    const first = this.any(0), { lanes, element } = first, type = this.type(lanes, element);
    const id = ++this.count, before = this.block, pool = [...this.pool];
    const isLoop = this.dice.oneIn(2), initial = this.bare(first);
    this.lines.push(isLoop ? `br label %body${id}` : `br i1 ${this.scalar("i1")}, label %body${id}, label %after${id}`);
    this.start(`body${id}`);
    if (isLoop) {
      this.lines.push(
        `%turn${id} = phi i32 [0, %${before}], [%next${id}, %body${id}]`,
        `%carried${id} = phi ${type} [${initial}, %${before}], [%last${id}, %body${id}]`,
      );
    }
    const carried = isLoop ? { ...first, name: `%carried${id}` } : first;
    this.pool.push(carried);
    // What is learnt here of an older value must not be relied on afterwards.
    if (pool.length > 0) this.show(this.rejoined(this.dice.pick(pool)));
    const last = this.binary(isFloat(element) ? "fadd" : "add", carried, this.get(lanes, element, this.dice.below(3)));
    this.lines.push(`%last${id} = freeze ${this.typed(last)}`);
    if (isLoop) this.lines.push(`%next${id} = add i32 %turn${id}, 1`, `%again${id} = icmp ult i32 %next${id}, 3`);
    this.lines.push(isLoop ? `br i1 %again${id}, label %body${id}, label %after${id}` : `br label %after${id}`);
    this.start(`after${id}`);
    this.pool = pool;
    return this.make(
      lanes,
      element,
      `phi ${type} [%last${id}, %body${id}]${isLoop ? "" : `, [${initial}, %${before}]`}`,
    );
  }

  /** Calls a new function, with so many arguments that some may find no register. */
  callHelper() {
    const { dice } = this;
    const candidates = dice.some(
      1,
      11,
      () => this.pool.length > 0 && dice.oneIn(2) ? dice.pick(this.pool) : this.any(0),
    );
    const masks = candidates.filter(({ element, lanes }) => element === "i1" && lanes <= 16).slice(0, 1);
    const passed = [this.load(4, "i32"), ...masks, ...candidates.filter(({ element }) => element !== "i1")];
    const helper = new Writer(
      dice,
      this.repertoire,
      `${this.name}.${++this.count}`,
      this.vscale,
      this.isScalable,
      this.declarations,
    );
    helper.written = this.written;
    helper.pool = passed.map((value, i) => ({ ...value, name: `%a${i}`, uses: 0 }));
    const parameters = helper.pool.map(({ lanes, element, name }) => `${this.type(lanes, element)} ${name}`);
    helper.statements(dice.below(4), false);
    const result = helper.any(1), type = this.type(result.lanes, result.element);
    helper.lines.push(`ret ${helper.typed(result)}`);
    this.written = helper.written;
    this.helpers.push(helper.define(type, ["double %scalar", ...parameters]));
    const operands = ["ptr %in", "ptr %out", "i64 %n", "double 1.0", ...passed.map((value) => this.typed(value))];
    return this.make(result.lanes, result.element, `call ${type} @${helper.name}(${operands})`);
  }

  statements(count: number, mayCall: boolean) {
    const { dice } = this;
    for (let i = 0; i < count && this.written < OUTPUT_BYTES / 4; i++) {
      const choice = dice.below(16);
      if (choice === 0) this.lines.push("call void @overwrite()");
      else if (choice === 1) this.lines.push(`store volatile i8 0, ptr ${this.emit("alloca i8, i64 %n")}`);
      else if (choice < 5) this.fold(this.any(1));
      else {
        const value = choice === 5 ? this.flow() : choice === 6 && mayCall ? this.callHelper() : this.any();
        if (dice.oneIn(2)) this.pool.push(value);
        else this.show(value);
      }
    }
    for (const value of [...this.pool]) this.show(value);
  }

  define(result: string, parameters: string[] = []) {
    const head = `define ${result} @${this.name}(${["ptr %in", "ptr %out", "i64 %n", ...parameters]}) noinline {`;
    return [...this.helpers, head, "entry:", ...this.lines, "}"].join("\n");
  }
}

/** A function `scalable_SEED` or `fixed_SEED` for each seed. `vscale` decides some constants in both kinds. */
export function scalablePrograms(seeds: number[], repertoire: Repertoire, vscale: number, kind: "scalable" | "fixed") {
  const declarations = new Map([["", "declare void @overwrite()"]]);
  const functions = seeds.map((seed) => {
    const writer = new Writer(new Dice(seed), repertoire, `${kind}_${seed}`, vscale, kind === "scalable", declarations);
    writer.statements(1 + writer.dice.below(8), true);
    writer.lines.push("ret void");
    return writer.define("void");
  });
  return [...functions, ...declarations.values()].join("\n");
}

/**
 * Prints a line for each seed whose two functions differ, and then `done`. `overwrite` is the body of a C function that
 * spoils every register that it may.
 */
export function comparingDriver(seeds: number[], overwrite: string) {
  return `#include <stdio.h>
    #include <string.h>
    typedef void Program(unsigned char *in, unsigned char *out, long n);
    Program ${seeds.flatMap((seed) => [`scalable_${seed}`, `fixed_${seed}`])};
    static _Alignas(16) unsigned char in[${2 * INPUT_BYTES}], ours[${OUTPUT_BYTES}], theirs[${OUTPUT_BYTES}];
    void overwrite(void) { ${overwrite} }
    static void compare(int seed, Program *scalable, Program *fixed) {
      memset(ours, 0, sizeof ours);
      memset(theirs, 0, sizeof theirs);
      scalable(in, ours, 5);
      fixed(in, theirs, 5);
      if (!memcmp(ours, theirs, sizeof ours)) return;
      int at = 0;
      while (ours[at] == theirs[at]) at++;
      printf("seed %d: byte %d is %d, not %d\\n", seed, at, ours[at], theirs[at]);
    }
    int main(void) {
      unsigned state = 1;
      setvbuf(stdout, 0, _IONBF, 0);
      for (int i = 0; i < sizeof in; i++) {
        state = state * 1664525 + 1013904223;
        in[i] = state >> 29 == 0 ? 0 : state >> 29 == 1 ? 255 : state >> 16;
        if (i >= ${INPUT_BYTES} && i % 2) in[i] = in[i] & 0x87 | 0x38;
      }
      ${seeds.map((seed) => `compare(${seed}, scalable_${seed}, fixed_${seed});`).join("\n")}
      puts("done");
    }`;
}
