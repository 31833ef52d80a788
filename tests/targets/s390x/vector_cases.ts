/** Small functions on vectors, each of which reads its operands from `%p` and leaves its result in `%r`. */

import { Dice } from "../../../api/testing/dice.ts";

const INTEGERS = ["i8", "i16", "i32", "i64"], FLOATS = ["float", "double"];
const bitsOf = (element: string) => ({ float: 32, double: 64 })[element] ?? Number(element.slice(1));
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

/** One vector type, and the means to write about it. */
class Shape {
  constructor(readonly lanes: number, readonly element: string) {}
  get bits() {
    return bitsOf(this.element);
  }
  get isFloat() {
    return FLOATS.includes(this.element);
  }
  of(element: string) {
    return new Shape(this.lanes, element);
  }
  all(value: number | bigint) {
    return `splat (${this.element} ${value})`;
  }
  list(values: (number | bigint | string)[]) {
    return `<${values.map((value) => `${this.element} ${value}`).join(", ")}>`;
  }
  toString() {
    return `<${this.lanes} x ${this.element}>`;
  }
}

/** The lines of a body, which may use `%a`, `%b`, `%c` and `%n`; and the type of the `%v` that it defines. */
type Case = [body: string, result: Shape | string];
type Maker = (t: Shape, dice: Dice) => Case;

const call = (name: string, type: Shape | string, ...operands: string[]) => `call ${type} @llvm.${name}(${operands})`;
const splatOf = (t: Shape, name: string, scalar: string) =>
  `%${name}1 = insertelement ${t} poison, ${t.element} ${scalar}, i32 0
   %${name} = shufflevector ${t} %${name}1, ${t} poison, ${t.of("i32")} zeroinitializer`;

function maskFor(t: Shape, dice: Dice) {
  const { lanes } = t, step = Math.min(2 ** dice.below(4), lanes), start = dice.below(2 * lanes), half = lanes >> 1;
  const ofGroups = (from: (group: number) => number) => (i: number) => from(Math.floor(i / step)) * step + i % step;
  const from = dice.pick([
    () => dice.below(2 * lanes),
    (i: number) => i + lanes * dice.below(2),
    (i: number) => i + start,
    (i: number) => i - i % (2 * step) + (i + start) % (2 * step),
    (i: number) => i % (2 * step) < start % step + 1 ? lanes : i - start % step - 1,
    (i: number) => i % (2 * step) > start % step ? lanes : i + 1,
    ofGroups(() => start),
    ofGroups((group) => 2 * group + start % 2),
    ofGroups((group) => ((group + start) % 2 * lanes + (start >> 1 & 1) * half) / step + (group >> 1)),
  ]);
  return t.of("i32").list(times(lanes, (i) => Math.floor(from(i)) % (2 * lanes)));
}

/** Lanes of any width that repeat a small number or a run of ones, or whole bytes of ones. */
function constantFor(t: Shape, dice: Dice) {
  const bits = BigInt(dice.pick([8, 16, 32, 64])),
    run = (1n << BigInt(dice.below(64))) - (1n << BigInt(dice.below(64)));
  const lane = BigInt.asUintN(Number(bits), dice.pick([run, ~run, BigInt(dice.below(70000) - 35000)]));
  const kind = dice.below(4), total = t.lanes * t.bits;
  const bytes = times(
    total / 8,
    (i) =>
      kind === 0
        ? BigInt(255 * dice.below(2))
        : kind === 1
        ? BigInt(dice.below(256))
        : lane >> BigInt(8 * i) % bits & 255n,
  );
  const whole = bytes.reduceRight((high, byte) => high << 8n | byte);
  return t.list(times(t.lanes, (i) => BigInt.asIntN(t.bits, whole >> BigInt(total - (i + 1) * t.bits))));
}

/** A scalar for a lane: from memory, from another vector, a constant, or computed. */
function scalarFor(t: Shape, name: string, dice: Dice) {
  const { element, isFloat } = t;
  const loaded = `%${name}p = getelementptr i8, ptr %p, i32 ${8 * dice.pick([0, 1, 2, 3, 600])}
    %${name}l = load ${element}, ptr %${name}p, align 1\n`;
  return `${loaded}%${name} = ` + dice.pick([
    `freeze ${element} %${name}l`,
    `extractelement ${t} ${dice.pick(["%a", "%b"])}, i32 ${dice.below(t.lanes)}`,
    isFloat ? `fneg ${element} %${name}l` : `add ${element} %${name}l, 3`,
    `freeze ${element} ${isFloat ? "1.5" : dice.pick([0, -1, 77, BigInt.asIntN(t.bits, 0x12345678n)])}`,
    isFloat || t.bits === 8 ? `freeze ${element} %${name}l` : call("bswap", element, `${element} %${name}l`),
  ]);
}

const COMPARISONS = {
  icmp: "eq ne slt sle sgt sge ult ule ugt uge".split(" "),
  fcmp: "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno".split(" "),
};

function comparison(t: Shape, dice: Dice) {
  const opcode = t.isFloat ? "fcmp" : "icmp";
  return `%m = ${opcode} ${dice.pick(COMPARISONS[opcode])} ${t} %a, ${dice.pick(["%b", "%b", "zeroinitializer"])}\n`;
}

const FOR_ANY: Maker[] = [
  (
    t,
    dice,
  ) => [
    `%v = shufflevector ${t} %a, ${t} ${dice.pick(["%a", "%b", "zeroinitializer"])}, ${t.of("i32")} ${
      maskFor(t, dice)
    }`,
    t,
  ],
  (t, dice) => [
    `%s = shufflevector ${t} %a, ${t} ${dice.pick(["%b", "zeroinitializer"])}, ${t.of("i32")} ${maskFor(t, dice)}
     %v = shufflevector ${t} %s, ${t} ${dice.pick(["%s", "%a", "%c"])}, ${t.of("i32")} ${maskFor(t, dice)}`,
    t,
  ],
  (t, dice) => [`${scalarFor(t, "x", dice)}\n${splatOf(t, "v", "%x")}`, t],
  (t, dice) => {
    const lanes = times(t.lanes, (i) => i).filter(() => dice.below(4) > 0),
      start = dice.pick(["%a", "zeroinitializer"]);
    const lines = lanes.map((lane, i) =>
      `${scalarFor(t, `x${i}`, dice)}
       %w${i} = insertelement ${t} ${i ? `%w${i - 1}` : start}, ${t.element} %x${dice.pick([i, i, 0])}, i32 ${lane}\n`
    );
    return [`${lines.join("")}%v = freeze ${t} ${lanes.length ? `%w${lanes.length - 1}` : start}`, t];
  },
  (t, dice) => [
    `${scalarFor(t, "x", dice)}\n%i = urem i32 %n, ${t.lanes}\n%v = insertelement ${t} %a, ${t.element} %x, i32 %i`,
    t,
  ],
  (
    t,
    dice,
  ) => [
    `%i = urem i32 %n, ${t.lanes}\n%v = extractelement ${t} %a, i32 ${dice.pick(["%i", dice.below(t.lanes)])}`,
    t.element,
  ],
  (t, dice) => [`${comparison(t, dice)}%v = select ${t.of("i1")} %m, ${t} %c, ${t} %a`, t],
  (t, dice) => {
    const to = t.of(dice.pick(INTEGERS));
    return [`${comparison(t, dice)}%v = ${dice.pick(["sext", "zext"])} ${t.of("i1")} %m to ${to}`, to];
  },
  (
    t,
    dice,
  ) => [`${comparison(t, dice)}%k = bitcast ${t.of("i1")} %m to i${t.lanes}\n%v = zext i${t.lanes} %k to i64`, "i64"],
  (
    t,
    dice,
  ) => [
    `${comparison(t, dice)}%k = ${
      call(`vector.reduce.${dice.pick(["and", "or"])}`, "i1", `${t.of("i1")} %m`)
    }\n%v = zext i1 %k to i8`,
    "i8",
  ],
  // llc misplaces an odd number of bits, so a whole number of bytes is cut down.
  (t) => [
    `%k = bitcast i32 %n to <32 x i1>
     %m = shufflevector <32 x i1> %k, <32 x i1> poison, ${t.of("i32")} ${t.of("i32").list(times(t.lanes, (i) => i))}
     %v = select ${t.of("i1")} %m, ${t} %a, ${t} %b`,
    t,
  ],
  (t) => [`%k = icmp sgt i32 %n, 7\n%v = select i1 %k, ${t} %a, ${t} %b`, t],
];

const FOR_INTEGERS: Maker[] = [
  (
    t,
    dice,
  ) => [
    `%v = ${dice.pick(["add", "sub", "mul", "and", "or", "xor"])} ${t} %a, ${dice.pick(["%b", constantFor(t, dice)])}`,
    t,
  ],
  (t, dice) => [`%v = xor ${t} %a, ${constantFor(t, dice)}`, t],
  (t, dice) => {
    const [first, second] = times(2, () => dice.pick(["and", "or", "xor", "mul", "add"]));
    const not = (name: string, value: string) => `%${name} = xor ${t} ${value}, ${t.all(-dice.below(2))}\n`;
    return [`${not("x", "%b")}%y = ${first} ${t} %a, %x\n${not("z", "%y")}%v = ${second} ${t} %z, %c`, t];
  },
  (t) => [`%x = xor ${t} %c, ${t.all(-1)}\n%y = and ${t} %a, %c\n%z = and ${t} %b, %x\n%v = or ${t} %y, %z`, t],
  (t, dice) => {
    const count = dice.pick(["%b", "%s", t.all(dice.below(t.bits))]);
    const shift = dice.pick([
      ...["shl", "lshr", "ashr"].map((name) => `${name} ${t} %a, %k`),
      ...["fshl", "fshr"].map((name) => call(name, t, `${t} %a`, `${t} ${dice.pick(["%a", "%c"])}`, `${t} ${count}`)),
    ]);
    return [
      `%x = load ${t.element}, ptr %p\n${splatOf(t, "s", "%x")}\n%k = and ${t} ${count}, ${
        t.all(t.bits - 1)
      }\n%v = ${shift}`,
      t,
    ];
  },
  (
    t,
    dice,
  ) => [
    `%v = ${
      call(dice.pick("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split(" ")), t, `${t} %a`, `${t} %b`)
    }`,
    t,
  ],
  (t, dice) => [`%v = ${call(dice.pick(["ctpop", "bitreverse", ...t.bits > 8 ? ["bswap"] : []]), t, `${t} %a`)}`, t],
  (t, dice) => [`%v = ${call(dice.pick(["abs", "ctlz", "cttz"]), t, `${t} %a`, "i1 false")}`, t],
  (t, dice) => [`%v = ${dice.pick(["sdiv", "udiv", "srem", "urem"])} ${t} %a, ${t.all(dice.pick([3, 7, 8, 100]))}`, t],
  (
    t,
    dice,
  ) => [
    `%v = ${call(`vector.reduce.${dice.pick("add add mul and xor smin umax".split(" "))}`, t.element, `${t} %a`)}`,
    t.element,
  ],
  (t, dice) => {
    const to = t.of(dice.pick([...INTEGERS, ...FLOATS].filter((element) => element !== t.element)));
    const casts = to.isFloat ? ["sitofp", "uitofp"] : to.bits > t.bits ? ["sext", "zext"] : ["trunc"];
    return [`%v = ${dice.pick(casts)} ${t} %a to ${to}`, to];
  },
  (t, dice) => {
    const wide = t.of(`i${2 * t.bits}`), extension = dice.pick(["sext", "zext"]);
    const extended = `%x = ${extension} ${t} %a to ${wide}\n%y = ${extension} ${t} %b to ${wide}\n`;
    const narrowed = `\n%v = trunc ${wide} %w to ${t}`;
    const most = (1n << BigInt(t.bits - Number(extension === "sext"))) - 1n;
    const clamped = extension === "sext"
      ? `%u = ${call("smax", wide, `${wide} %z`, `${wide} ${wide.all(~most)}`)}\n%w = ${
        call("smin", wide, `${wide} %u`, `${wide} ${wide.all(most)}`)
      }`
      : `%w = ${call("umin", wide, `${wide} %z`, `${wide} ${wide.all(most)}`)}`;
    return dice.pick<Case>([
      [`${extended}%v = mul ${wide} %x, %y`, wide],
      [`${extended}%z = mul ${wide} %x, %y\n%w = lshr ${wide} %z, ${wide.all(t.bits)}${narrowed}`, t],
      [
        `${extended}%z = add ${wide} %x, %y\n%u = add ${wide} %z, ${wide.all(1)}\n%w = lshr ${wide} %u, ${
          wide.all(1)
        }${narrowed}`,
        t,
      ],
      [`${extended}%z = ${dice.pick(["add", "mul"])} ${wide} %x, %y\n${clamped}${narrowed}`, t],
    ]);
  },
  (t, dice) => {
    const total = t.lanes * t.bits, element = dice.pick(INTEGERS.filter((each) => total % bitsOf(each) === 0));
    const to = dice.pick([`i${total}`, new Shape(total / bitsOf(element), element)]);
    return [`%x = add ${t} %a, %b\n%y = bitcast ${t} %x to ${to}\n%v = add ${to} %y, %y`, to];
  },
];

const FOR_FLOATS: Maker[] = [
  (t, dice) => [`%v = ${dice.pick(["fadd", "fsub", "fmul", "fdiv"])} ${t} %a, %b`, t],
  (
    t,
    dice,
  ) => [`%v = ${call(dice.pick("sqrt fabs floor ceil trunc rint nearbyint round".split(" ")), t, `${t} %a`)}`, t],
  (t, dice) => [`%v = ${call(dice.pick(["copysign", "minimum", "maximum"]), t, `${t} %a`, `${t} %b`)}`, t],
  // Of two zeros, either may come out.
  (
    t,
    dice,
  ) => [
    `%x = ${call(dice.pick(["minnum", "maxnum"]), t, `${t} %a`, `${t} %b`)}\n%v = fadd ${t} %x, zeroinitializer`,
    t,
  ],
  (t, dice) => {
    const negated = (name: string, value: string) => `%${name} = ${dice.pick(["fneg", "freeze"])} ${t} ${value}\n`;
    const inner = dice.pick([call("fma", t, `${t} %a`, `${t} %b`, `${t} %x`), call("fabs", t, `${t} %a`)]);
    return [`${negated("x", "%c")}%y = ${inner}\n${negated("v", "%y")}`, t];
  },
  (t) =>
    t.bits === 32
      ? [`%v = fpext ${t} %a to ${t.of("double")}`, t.of("double")]
      : [`%v = fptrunc ${t} %a to ${t.of("float")}`, t.of("float")],
  (t, dice) => {
    const to = t.of(dice.pick(INTEGERS));
    return [`%v = ${call(dice.pick(["fptosi.sat", "fptoui.sat"]), to, `${t} %a`)}`, to];
  },
  (t, dice) => {
    const to = t.of(dice.pick(INTEGERS));
    return [
      `%x = ${call("fabs", t, `${t} %a`)}\n%m = fcmp olt ${t} %x, ${t.all("127.0")}
       %y = select ${t.of("i1")} %m, ${t} %x, ${t} zeroinitializer\n%v = ${
        dice.pick(["fptosi", "fptoui"])
      } ${t} %y to ${to}`,
      to,
    ];
  },
];

function functionFor(index: number, t: Shape, [body, result]: Case) {
  const loads = ["a", "b", "c"].map((name, i) =>
    `%${name}p = getelementptr i8, ptr %p, i32 ${72 * i}\n%${name} = load ${t}, ptr %${name}p, align 1`
  );
  // Which NaN comes out is not specified.
  const truth = result instanceof Shape ? result.of("i1") : "i1";
  const settled = FLOATS.includes(result instanceof Shape ? result.element : result)
    ? `%nan = fcmp uno ${result} %v, %v\n%shown = select ${truth} %nan, ${result} zeroinitializer, ${result} %v`
    : `%shown = freeze ${result} %v`;
  const lines = [...loads, body, settled, `store ${result} %shown, ptr %r, align 1`, "ret void"];
  return `define void @f${index}(ptr %r, ptr %p, i32 %n) {\n${lines.join("\n")}\n}`;
}

/** Each kind of case comes `rounds` times, mostly on a vector that fills one register. */
export function vectorCases(seed: number, rounds: number) {
  const dice = new Dice(seed);
  const kinds = [[FOR_ANY, [...INTEGERS, ...FLOATS]], [FOR_INTEGERS, INTEGERS], [FOR_FLOATS, FLOATS]] as const;
  const cases = kinds.flatMap(([makers, elements]) =>
    makers.flatMap((make) =>
      times(rounds, () => {
        const element = dice.pick(elements), full = 128 / bitsOf(element);
        const t = new Shape(dice.pick([full, full, full, full, 2 * full, Math.max(2, full / 2), 2, 3, 5]), element);
        return { t, made: make(t, dice) };
      })
    )
  );
  return cases.map(({ t, made }, index) => ({ ir: functionFor(index, t, made), element: t.element }));
}

/** Prints a hash for each case, of its results on edge values and random ones. */
export function driverFor(cases: { element: string }[]) {
  return `#include <stdio.h>
    #include <string.h>
    #include <math.h>
    typedef void Case(void *, void *, int);
    Case ${cases.map((_, index) => `f${index}`)};
    static unsigned long state = 1, words[1024], out[64];
    static float floats[2048];
    static double doubles[1024];
    static unsigned long next(void) { return (state = state * 6364136223846793005 + 1) ^ state >> 32; }
    static void run(Case *each, void *pool) {
      unsigned long hash = 0;
      for (int round = 0; round < 24; round++) {
        memset(out, 0x55, sizeof out);
        each(out, (char *)pool + 56 * round, round * 0x9e3779b9);
        for (int i = 0; i < 64; i++) hash = (hash ^ hash >> 29 ^ out[i]) * 0xbf58476d1ce4e5b9;
      }
      printf("%lx\\n", hash);
    }
    int main(void) {
      static const double EDGES[] = {0, -0.0, 0.5, -1.5, 2.5, 1e30, -3e9, 3e9, 1e19, INFINITY, NAN};
      static const unsigned long MASKS[] = {0, -1ul, -1ul, -1ul, 0x8080808080808080, 0x0100010001000100, 0xffffffff};
      for (int i = 0; i < 2048; i++) {
        doubles[i / 2] = floats[i] = next() % 2 ? EDGES[next() % 11] : (long)(next() % 4001 - 2000) / 7.0;
        words[i / 2] = (next() & MASKS[next() % 7]) ^ -(next() % 2);
      }
      ${
    cases.map(({ element }, index) => `run(f${index}, ${FLOATS.includes(element) ? `${element}s` : "words"});`).join("")
  }
    }`;
}
