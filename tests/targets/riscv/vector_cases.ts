/**
 * Small functions on scalable vectors, each of which reads its operands from `%p` and leaves its result in `%r`. Each has
 * a twin on fixed vectors for any `vscale`, which must give the same.
 */

import { Dice } from "../../../api/testing/dice.ts";

const INTEGERS = ["i8", "i16", "i32", "i64"], FLOATS = ["float", "double"];
const bitsOf = (element: string) => ({ half: 16, float: 32, double: 64 })[element] ?? Number(element.slice(1));
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const words = (text: string) => text.split(/\s+/);

class Shape {
  constructor(readonly lanes: number, readonly element: string) {}
  get bits() {
    return bitsOf(this.element);
  }
  get isFloat() {
    return this.element[0] !== "i";
  }
  of(element: string, factor = 1) {
    return new Shape(this.lanes * factor, element);
  }
  all(value: number | string) {
    return `splat (${this.element} ${value})`;
  }
  toString() {
    return `<vscale x ${this.lanes} x ${this.element}>`;
  }
}

/**
 * The lines of a body, the type of the `%v` that it defines, and whether only its active lanes count. It may use the
 * vectors `%a`, `%b` and `%c`, the splat `%s` of `%x`, the masks `%m` and `%o`, the length `%l` and the index `%i`.
 */
type Case = [body: string, result: Shape | string, isPredicated?: boolean];
type Maker = (t: Shape, dice: Dice) => Case;

const call = (name: string, type: Shape | string, ...operands: string[]) => `call ${type} @llvm.${name}(${operands})`;
const active = (t: Shape) => `${t.of("i1")} %m, i32 %l`;
const vp = (
  name: string,
  t: Shape,
  ...operands: string[]
): Case => [`%v = ${call(name, t, ...operands, active(t))}`, t, true];
const operand = (t: Shape, dice: Dice) =>
  dice.pick(["%b", "%b", "%s", t.all(t.isFloat ? dice.pick(["0.0", "2.5"]) : dice.pick([0, 1, -1, 15, -16, 16, 100]))]);
const pair = (t: Shape, dice: Dice) => dice.pick([["%a", operand(t, dice)], [operand(t, dice), "%a"]]);
const typed = (t: Shape, values: string[]) => values.map((value) => `${t} ${value}`);

/** Masks are moved about too. */
function moving(make: (t: Shape, first: string, second: string, dice: Dice) => Case): Maker {
  return (t, dice) => dice.oneIn(3) ? make(t.of("i1"), "%o", "%m", dice) : make(t, "%a", "%b", dice);
}

function comparing(t: Shape, dice: Dice): Case {
  const [opcode, names] = t.isFloat
    ? ["fcmp", "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno"]
    : ["icmp", "eq ne slt sle sgt sge ult ule ugt uge"];
  const name = dice.pick(words(names)), [x, y] = pair(t, dice);
  if (dice.oneIn(3)) return vp(`vp.${opcode}`, t.of("i1"), ...typed(t, [x, y]), `metadata !"${name}"`);
  return [`%v = ${opcode} ${name} ${t} ${x}, ${y}`, t.of("i1")];
}

function addresses(t: Shape, base: string, dice: Dice) {
  const index = t.of(dice.pick(["i16", "i32", "i64"]));
  return `%raw = load ${t.of("i8")}, ptr %p, align 1
    %index = ${dice.pick(["sext", "zext"])} ${t.of("i8")} %raw to ${index}
    %middle = getelementptr i8, ptr ${base}, i32 1024
    %at = getelementptr ${t.element}, ptr %middle, ${index} %index\n`;
}

function records(t: Shape, dice: Dice) {
  const count = dice.pick([2, 2, 3, 4, 5, 7, 8]), wide = t.of(t.element, count);
  const isMasked = dice.oneIn(2), every = `${wide.of("i1")} ${isMasked ? "%wm" : "splat (i1 true)"}, i32 %wl`;
  const start = `%wl = mul nuw nsw i32 %l, ${count}
    %wm = ${call(`vector.interleave${count}`, wide.of("i1"), ...times(count, () => `${t.of("i1")} %m`))}\n`;
  return { count, wide, every, start, fields: `{${times(count, () => t)}}` };
}

const FOR_ANY: Maker[] = [
  comparing,
  comparing,
  moving((t, x, y, dice) => [`%v = select ${t.of("i1")} %m, ${typed(t, t.bits > 1 ? pair(t, dice) : [x, y])}`, t]),
  moving((t, x, y) => [`%k = trunc i32 %n to i1\n%v = select i1 %k, ${typed(t, [x, y])}`, t]),
  moving((t, x, y, dice) => {
    const mask = `${t.of("i1")} ${dice.pick(["%m", "splat (i1 true)"])}`;
    return [`%v = ${call("vp.merge", t, mask, ...typed(t, [x, y]), "i32 %l")}`, t];
  }),
  moving((t, x) => [`%v = extractelement ${t} ${x}, i32 %i`, t.element]),
  moving((t, x, y, dice) => [
    `%e = extractelement ${t} ${y}, i32 0\n%v = insertelement ${t} ${x}, ${t.element} %e, i32 ${
      dice.pick(["%i", 0, 1])
    }`,
    t,
  ]),
  moving((t, x) => [`%v = ${call("vector.reverse", t, `${t} ${x}`)}`, t]),
  moving((t, x) => vp("experimental.vp.reverse", t, `${t} ${x}`)),
  moving((
    t,
    x,
    y,
    dice,
  ) => [
    `%v = ${call(`vector.splice.${t.lanes > 1 && dice.oneIn(2) ? "left" : "right"}`, t, ...typed(t, [x, y]), "i32 1")}`,
    t,
  ]),
  moving((t, x, y, dice) => [
    `%f = add i32 %i, 1
     %v = ${
      call(
        "experimental.vp.splice",
        t,
        ...typed(t, [x, y]),
        `i32 ${-dice.below(2)}`,
        `${t.of("i1")} %m`,
        "i32 %f",
        "i32 %l",
      )
    }`,
    t,
    true,
  ]),
  moving((
    t,
    x,
    y,
  ) => [`%v = ${call("vector.interleave2", t.of(t.element, 2), ...typed(t, [x, y]))}`, t.of(t.element, 2)]),
  (t, dice) => {
    const wide = t.of(t.element, 2);
    return [
      `%u = load ${wide}, ptr %p, align 8\nstore ${wide} %u, ptr %far, align 8
       %w = ${call("vector.deinterleave2", `{${t}, ${t}}`, `${wide} %u`)}
       %v = extractvalue {${t}, ${t}} %w, ${dice.below(2)}`,
      t,
    ];
  },
  (t, dice) => vp("vp.load", t, `ptr align ${dice.pick([1, 8])} %p`),
  (
    t,
    dice,
  ) => [`%v = ${call("masked.load", t, `ptr align ${dice.pick([1, 8])} %p`, `${t.of("i1")} %m`, `${t} %b`)}`, t],
  (t, dice) => vp("experimental.vp.strided.load", t, "ptr align 8 %bp", `i64 ${dice.pick([0, 8, -8, 24])}`),
  (t, dice) => {
    const [body, ...rest] = vp("vp.gather", t, `${t.of("ptr")} %at`);
    return [addresses(t, "%p", dice) + body, ...rest];
  },
  (t, dice) => {
    const [name, ...place] = dice.pick([
      ["vp.store", `ptr align ${dice.pick([1, 8])} %far`],
      ["vp.scatter", `${t.of("ptr")} %at`],
      ["experimental.vp.strided.store", "ptr align 8 %far", "i32 16"],
    ]);
    return [
      `${addresses(t, "%far", dice)}${call(name, "void", `${t} %a`, ...place, active(t))}\n%v = freeze i32 %l`,
      "i32",
    ];
  },
  (t, dice) => {
    const { count, wide, every, start, fields } = records(t, dice);
    return [
      `${start}%u = ${call("vp.load", wide, "ptr align 8 %p", every)}
       %w = ${call(`vector.deinterleave${count}`, fields, `${wide} %u`)}
       %v = extractvalue ${fields} %w, ${dice.below(count)}`,
      t,
      true,
    ];
  },
  (t, dice) => {
    const { count, wide, every, start } = records(t, dice);
    return [
      `${start}%u = ${
        call(`vector.interleave${count}`, wide, ...typed(t, times(count, () => dice.pick(["%a", "%b", "%s"]))))
      }
       ${call("vp.store", "void", `${wide} %u`, "ptr align 8 %far", every)}\n%v = freeze i32 %l`,
      "i32",
    ];
  },
  (t, dice) => {
    const name = dice.pick(["and", "or", "xor"]), mask = t.of("i1");
    const folded = dice.oneIn(2)
      ? call(`vector.reduce.${name}`, "i1", `${mask} %o`)
      : call(`vp.reduce.${name}`, "i1", `i1 ${name === "and"}`, `${mask} %o`, active(t));
    return [`%v = ${folded}`, "i1"];
  },
  (t) => [`%v = ${call("vp.cttz.elts", "i32", `${t.of("i1")} %o`, "i1 false", active(t))}`, "i32"],
  (t) => [`%v = ${call("get.active.lane.mask", t.of("i1"), "i32 2", "i32 %l")}`, t.of("i1")],
  // The vectors outlive a call, and so are spilled.
  (t) => [`call void @clobber()\n%v = select ${t.of("i1")} %m, ${typed(t, ["%a", "%b"])}`, t],
];

const FOR_INTEGERS: Maker[] = [
  (t, dice) => [`%v = ${dice.pick(words("add sub mul and or xor"))} ${t} ${pair(t, dice)}`, t],
  (t, dice) =>
    vp(`vp.${dice.pick(words("add sub mul xor smin umax sadd.sat usub.sat"))}`, t, ...typed(t, pair(t, dice))),
  (t, dice) => [`%v = ${call(dice.pick(words("smax umin uadd.sat ssub.sat")), t, ...typed(t, pair(t, dice)))}`, t],
  (t, dice) => [
    `%k = and ${t} ${operand(t, dice)}, ${t.all(t.bits - 1)}\n%v = ${dice.pick(["shl", "lshr", "ashr"])} ${t} %a, %k`,
    t,
  ],
  // The lanes that are off divide by zero.
  (t, dice) => {
    const [body, ...rest] = vp(`vp.${dice.pick(words("sdiv udiv srem urem"))}`, t, ...typed(t, ["%a", "%d"]));
    return [
      `%k = and ${t} %b, ${t.all(63)}\n%j = or ${t} %k, ${t.all(2)}\n%d = select ${
        t.of("i1")
      } %on, ${t} %j, ${t} zeroinitializer\n${body}`,
      ...rest,
    ];
  },
  (t, dice) => vp(`vp.${dice.pick(["ctpop", "bitreverse", ...t.bits > 8 ? ["bswap"] : []])}`, t, `${t} %a`),
  (t, dice) => vp(`vp.${dice.pick(["abs", "ctlz", "cttz"])}`, t, `${t} %a`, "i1 false"),
  (t, dice) => vp(`vp.${dice.pick(["fshl", "fshr"])}`, t, ...typed(t, ["%a", "%c", operand(t, dice)])),
  (t, dice) => {
    const name = dice.pick(words("add and or xor smin smax umin umax"));
    const folded = dice.oneIn(2)
      ? call(`vector.reduce.${name}`, t.element, `${t} %a`)
      : call(`vp.reduce.${name}`, t.element, `${t.element} %x`, `${t} %a`, active(t));
    return [`%v = ${folded}`, t.element];
  },
  (t, dice) => {
    const to = t.of(dice.pick([...INTEGERS, ...FLOATS, "i1"].filter((element) => element !== t.element)));
    const casts = to.isFloat ? ["sitofp", "uitofp"] : to.bits > t.bits ? ["sext", "zext"] : ["trunc"];
    return vp(`vp.${dice.pick(casts)}`, to, `${t} %a`);
  },
  (t, dice) => {
    const wide = t.of(`i${Math.min(64, t.bits * dice.pick([2, 4]))}`);
    const extended = (name: string, value: string) =>
      `%${name} = ${wide.bits > t.bits ? dice.pick(["sext", "zext"]) : "bitcast"} ${t} ${value} to ${wide}\n`;
    const operands = dice.pick(["%y, %z", "%z, %y", `%y, ${operand(wide, dice).replace(/%./, "%y")}`]);
    return [
      `${extended("y", "%a")}${extended("z", "%b")}%v = ${dice.pick(["add", "sub", "mul"])} ${wide} ${operands}`,
      wide,
    ];
  },
  (t, dice) => {
    const narrow = t.of(`i${t.bits > 8 ? t.bits / 2 : 1}`);
    return [
      `%y = ${dice.pick(["lshr", "ashr"])} ${t} %a, ${t.all(dice.below(t.bits))}\n%v = trunc ${t} %y to ${narrow}`,
      narrow,
    ];
  },
  (t, dice) => {
    const wide = t.of(`i${Math.min(64, 2 * t.bits)}`),
      cast = wide.bits > t.bits ? dice.pick(["sext", "zext"]) : "bitcast";
    const extended = ["a", "b", "c", "s"].map((name) => `%${name}w = ${cast} ${t} %${name} to ${wide}\n`).join("");
    return [`${extended}%y = mul ${wide} %aw, ${dice.pick(["%bw", "%sw"])}\n%v = add ${wide} %cw, %y`, wide];
  },
  (t, dice) => {
    const mask = `${t.of("i1")} ${dice.pick(["%m", "splat (i1 true)"])}`;
    const merged = call("vp.merge", t, mask, ...typed(t, ["%y", dice.pick(["%a", "%c"])]), "i32 %l");
    return [`%y = ${dice.pick(words("add sub xor"))} ${t} ${pair(t, dice)}\n%v = ${merged}`, t];
  },
  (t) => [`%y = ${call("stepvector", t)}\n%v = add ${t} %y, %s`, t],
];

const FOR_FLOATS: Maker[] = [
  (t, dice) => [`%v = ${dice.pick(words("fadd fsub fmul fdiv"))} ${t} ${pair(t, dice)}`, t],
  (t, dice) => vp(`vp.${dice.pick(words("fsub copysign minimum maximum"))}`, t, ...typed(t, pair(t, dice))),
  (t, dice) =>
    vp(`vp.${dice.pick(words("fneg fabs sqrt floor ceil round roundeven roundtozero rint nearbyint"))}`, t, `${t} %a`),
  (t, dice) => {
    const [body, ...rest] = vp(
      "vp.fma",
      t,
      ...typed(t, [dice.pick(["%a", "%y"]), operand(t, dice), dice.pick(["%c", "%z"])]),
    );
    return [`%y = fneg ${t} %a\n%z = fneg ${t} %c\n${body}`, ...rest];
  },
  (t, dice) => vp("vp.is.fpclass", t.of("i1"), `${t} %a`, `i32 ${dice.below(1024)}`),
  (t) => vp(t.bits === 32 ? "vp.fpext" : "vp.fptrunc", t.of(t.bits === 32 ? "double" : "float"), `${t} %a`),
  (t, dice) => {
    const to = t.of(dice.pick(INTEGERS));
    return [`%v = ${call(dice.pick(["fptosi.sat", "fptoui.sat"]), to, `${t} %a`)}`, to];
  },
  (t, dice) => {
    const name = dice.pick(words("fadd fadd fminimum fmaximum"));
    return [`%v = ${call(`vp.reduce.${name}`, t.element, `${t.element} %x`, `${t} %a`, active(t))}`, t.element];
  },
];

function functionFor(index: number, t: Shape, [body, result, isPredicated]: Case) {
  const mask = t.of("i1"), bytes = t.of("i8");
  const shown = result instanceof Shape
    ? result
    : { element: result, isFloat: result[0] !== "i", of: (own: string) => own };
  // Which NaN comes out is not specified.
  const settled = shown.isFloat
    ? `%nan = fcmp uno ${result} %w0, %w0\n%w1 = select ${
      shown.of("i1")
    } %nan, ${result} zeroinitializer, ${result} %w0`
    : shown.element === "i1"
    ? `%w1 = zext ${result} %w0 to ${shown.of("i8")}`
    : `%w1 = freeze ${result} %w0`;
  return `define void @f${index}(ptr %r, ptr %p, i32 %n) {
    ${
    ["a", "b", "c"].map((name, i) =>
      `%${name}p = getelementptr i8, ptr %p, i32 ${2048 * i}\n%${name} = load ${t}, ptr %${name}p, align 8`
    ).join("\n")
  }
    %far = getelementptr i8, ptr %r, i32 2048
    %x = load ${t.element}, ptr %cp
    %x1 = insertelement ${t} poison, ${t.element} %x, i32 0
    %s = shufflevector ${t} %x1, ${t} poison, ${t.of("i32")} zeroinitializer
    %m0 = load ${bytes}, ptr @noise
    %m = icmp sgt ${bytes} %m0, ${bytes.all(-64)}
    %o = trunc ${bytes} %m0 to ${mask}
    %vscale = call i32 @llvm.vscale.i32()
    %count = mul i32 %vscale, ${t.lanes}
    %more = add i32 %count, 1
    %l = urem i32 %n, %more
    %i = urem i32 %n, %count
    %on = ${call("vp.merge", mask, ...typed(mask, ["%m", "%m", "zeroinitializer"]), "i32 %l")}
    ${body}
    %w0 = ${isPredicated ? `select ${mask} %on, ${result} %v, ${result} zeroinitializer` : `freeze ${result} %v`}
    ${settled}
    store ${shown.element === "i1" ? shown.of("i8") : result} %w1, ptr %r, align 8
    ret void
  }`;
}

/** Each kind of case comes `rounds` times, on vectors from a part of a register up to twice the largest group. */
export function vectorCases(seed: number, rounds: number, floats = FLOATS) {
  const dice = new Dice(seed);
  const kinds = [[FOR_ANY, [...INTEGERS, ...floats]], [FOR_INTEGERS, INTEGERS], [FOR_FLOATS, floats]] as const;
  const cases = kinds.flatMap(([makers, elements]) =>
    makers.flatMap((make) =>
      times(rounds, () => {
        const t = new Shape(dice.pick([1, 2, 2, 4, 4, 8, 16]), dice.pick(elements));
        return { t, made: make(t, dice) };
      })
    )
  );
  return cases.map(({ t, made }, index) => ({ ir: functionFor(index, t, made), element: t.element }));
}

/** C that spoils every vector register, and the vector length. */
export const OVERWRITE = `asm(".option push; .option arch, +v; vsetvli t0, zero, e8, m8, ta, ma;"
  "vid.v v0; vid.v v8; vid.v v16; vid.v v24; .option pop" ::: "t0");`;

export const DECLARATIONS = "@noise = external global [512 x i8]\ndeclare void @clobber()\n";

/** The twin on fixed vectors. */
export function atVscale(ir: string, vscale: number) {
  return ir.replace(/<vscale x (\d+)/g, (_, lanes) => `<${lanes * vscale}`)
    .replaceAll("call i32 @llvm.vscale.i32()", `freeze i32 ${vscale}`);
}

/** Prints a hash for each case, of its results on edge values and random ones. */
export function driverFor(cases: { element: string }[]) {
  return `#include <stdio.h>
    #include <string.h>
    #include <math.h>
    typedef void Case(void *, void *, unsigned);
    Case ${cases.map((_, index) => `f${index}`)};
    static unsigned long long state = 1, words[2048], out[1024];
    static float floats[4096];
    static double doubles[2048];
    unsigned long long noise[64];
    void clobber(void) {
    #ifdef __riscv
      ${OVERWRITE}
    #endif
    }
    static unsigned long long next(void) { return (state = state * 6364136223846793005 + 1) ^ state >> 32; }
    static void run(Case *each, void *pool) {
      unsigned long long hash = 0;
      for (int round = 0; round < 12; round++) {
        memset(out, 0x55, sizeof out);
        for (int i = 0; i < 64; i++) noise[i] = round == 3 ? -1 : round == 4 ? 0 : next();
        each(out, (char *)pool + 56 * round, round < 2 ? round : next());
        for (int i = 0; i < 1024; i++) hash = (hash ^ hash >> 29 ^ out[i]) * 0xbf58476d1ce4e5b9;
      }
      printf("%llx\\n", hash);
    }
    int main(void) {
      static const double EDGES[] = {0, -0.0, 0.5, -1.5, 2.5, 1e30, -3e9, 3e9, 1e19, INFINITY, NAN};
      static const unsigned long long MASKS[] = {0, -1, -1, -1, 0x8080808080808080, 0x0100010001000100, 0xffffffff};
      for (int i = 0; i < 4096; i++) {
        doubles[i / 2] = floats[i] = next() % 4 ? ((int)(next() % 4001) - 2000) / 7.0 : EDGES[next() % 11];
        unsigned long long word = next();
        word &= MASKS[next() % 7];
        words[i / 2] = word ^ -(next() % 2);
      }
      ${
    cases.map(({ element }, index) => `run(f${index}, ${FLOATS.includes(element) ? `${element}s` : "words"});`).join("")
  }
    }`;
}
