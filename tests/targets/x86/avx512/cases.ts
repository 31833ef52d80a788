/** Computations on vectors of every size, for which AVX-512 has ways of its own. */

import { Dice } from "../../../../api/testing/dice.ts";

/**
 * Makes `%r`, of so many `to`, from `%a` and `%b`, of so many `from`. `[type]` stands for a vector of that type, `#n` for
 * such a constant, and a semicolon ends a line. `%k` is a vector of booleans, `%n` an `i32`, and `%p` points to data.
 */
export interface Case {
  lanes: number;
  from: string;
  to: string;
  body: string;
  /** The result's lanes, if they are not as many. Zero for a scalar. */
  length?: number;
}

const INTEGERS = ["i8", "i16", "i32", "i64"], FLOATS = ["float", "double"];
export const bitsOf = (type: string) => ({ half: 16, float: 32, double: 64 })[type] ?? Number(type.slice(1));
const listOf = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i));
const call = (name: string, t: string, ...operands: string[]) =>
  `call [${t}] @llvm.${name}(${operands.map((each) => each.includes(" ") ? each : `[${t}] ${each}`)})`;
const literal = (t: string, values: number[]) => `<${values.map((each) => `${t} ${each < 0 ? "poison" : each}`)}>`;

function lengthsFor(...types: string[]) {
  const bits = Math.max(...types.map(bitsOf));
  return [64, 128, 256, 384, 512, 1024].map((total) => total / bits).filter((lanes) => lanes > 1);
}

function integerBodies(t: string, lanes: number) {
  const bits = bitsOf(t), T = `[${t}]`, counts = literal(t, listOf(lanes, (i) => i * 3 % bits));
  const uniform = `%e = extractelement ${T} %b, i32 1; %f = and ${t} %e, ${bits - 1};
    %g = insertelement ${T} poison, ${t} %f, i32 0; %c = shufflevector ${T} %g, ${T} poison, [i32] zeroinitializer`;
  return [
    ...["add", "sub", "mul", "and", "or", "xor"].map((op) => `%r = ${op} ${T} %a, %b`),
    ...["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]
      .map((name) => `%r = ${call(name, t, "%a", "%b")}`),
    ...["ctpop", "bitreverse", ...bits > 8 ? ["bswap"] : []].map((name) => `%r = ${call(name, t, "%b")}`),
    ...["abs", "ctlz", "cttz"].map((name) => `%r = ${call(name, t, "%b", "i1 false")}`),
    ...["sdiv", "udiv", "mul"].map((op) => `%r = ${op} ${T} %a, #7`),
    ...["shl", "lshr", "ashr"].flatMap((op) => [
      `%c = and ${T} %b, #${bits - 1}; %r = ${op} ${T} %a, %c`,
      `${uniform}; %r = ${op} ${T} %a, %c`,
      ...["#1", "#3", `#${bits - 1}`, counts].map((count) => `%r = ${op} ${T} %b, ${count}`),
    ]),
    ...["fshl", "fshr"].flatMap((name) =>
      [["%a", "%a", "%b"], ["%b", "%b", "#5"], ["%a", "%b", "#3"], ["%a", "%b", "%a"]]
        .map((operands) => `%r = ${call(name, t, ...operands)}`)
    ),
    `%r = xor ${T} %b, #-1`,
    `%x = xor ${T} %a, #-1; %r = and ${T} %x, %b`,
    `%x = and ${T} %a, %b; %r = xor ${T} %x, #-1`,
    `%s = add ${T} %a, #9; %x = and ${T} %a, %s; %y = xor ${T} %a, #-1; %z = and ${T} %y, %b; %r = or ${T} %x, %z`,
    `%s = add ${T} %a, #9; %x = or ${T} %s, %b; %y = xor ${T} %x, #77; %r = and ${T} %y, %a`,
    `%c = icmp ugt ${T} %a, %b; %x = sext [i1] %c to ${T}; %r = and ${T} %x, %a`,
    `%r = select [i1] %k, ${T} %b, ${T} %a`,
    `%c = icmp sgt i32 %n, 0; %r = select i1 %c, ${T} %b, ${T} %a`,
    `%o = call { ${T}, [i1] } @llvm.smul.with.overflow(${T} %a, ${T} %b); %c = extractvalue { ${T}, [i1] } %o, 1;
      %r = sext [i1] %c to ${T}`,
    `%o = call { ${T}, [i1] } @llvm.uadd.with.overflow(${T} %a, ${T} %b); %c = extractvalue { ${T}, [i1] } %o, 1;
      %r = zext [i1] %c to ${T}`,
  ];
}

function floatBodies(t: string, lanes: number) {
  const T = `[${t}]`, others = `%c = fmul ${T} %a, #3.0; %x = fneg ${T} %a; %z = fneg ${T} %c`;
  return [
    ...["fadd", "fsub", "fmul"].map((op) => `%r = ${op} ${T} %a, %b`),
    `%x = fadd ${T} %b, #512.0; %r = fdiv ${T} %a, %x`,
    `%r = fneg ${T} %b`,
    `%x = ${call("fabs", t, "%b")}; %r = ${call("sqrt", t, "%x")}`,
    ...["floor", "ceil", "trunc", "roundeven", "rint", "nearbyint"].map((name) => `%r = ${call(name, t, "%b")}`),
    ...["copysign", "minnum", "maximum"].map((name) => `%r = ${call(name, t, "%a", "%b")}`),
    ...["%a %b %c", "%b %c %a", "%c %a %b", "%x %b %c", "%b %x %z", "%a %b %z"]
      .map((operands) => `${others}; %r = ${call("fma", t, ...operands.split(" "))}`),
    ...[0, 1].map((parity) =>
      `${others}; %s = ${call("fma", t, "%a", "%b", "%c")}; %d = ${call("fma", t, "%a", "%b", "%z")};
      %r = shufflevector ${T} %s, ${T} %d, [i32] ${literal("i32", listOf(lanes, (i) => i + (i + parity) % 2 * lanes))}`
    ),
    ...["olt", "ogt", "ugt"].map((cc) => `%c = fcmp ${cc} ${T} %a, %b; %r = select [i1] %c, ${T} %a, ${T} %b`),
  ];
}

function elementBodies(t: string, lanes: number) {
  const T = `[${t}]`, anywhere = `%i = urem i32 %n, ${lanes}`;
  return [
    ...["0", "1", `${lanes - 1}`, "%i"].flatMap((index) => [
      `${anywhere}; %e = extractelement ${T} %b, i32 ${index}; %r = insertelement ${T} %a, ${t} %e, i32 ${lanes >> 1}`,
      `${anywhere}; %e = load ${t}, ptr %p; %r = insertelement ${T} %a, ${t} %e, i32 ${index}`,
      `${anywhere}; %e = load ${t}, ptr %p; %r = insertelement ${T} zeroinitializer, ${t} %e, i32 ${index}`,
    ]),
    listOf(lanes, (i) => {
      const [before, after] = [i === 0 ? "poison" : `%v${i - 1}`, i === lanes - 1 ? "%r" : `%v${i}`];
      return `%q${i} = getelementptr ${t}, ptr %p, i32 ${i * 5 % 31}; %e${i} = load ${t}, ptr %q${i};
        ${after} = insertelement ${T} ${before}, ${t} %e${i}, i32 ${i}`;
    }).join(";"),
  ];
}

function conversions(): Case[] {
  const all = [...INTEGERS, ...FLOATS];
  const bodies = (from: string, to: string) => {
    const cast = (op: string, value = "%b") => `%r = ${op} [${from}] ${value} to [${to}]`;
    const [isFromFloat, isToFloat] = [from, to].map((each) => each[0] !== "i"), top = 2 ** (bitsOf(to) - 1);
    if (isFromFloat && isToFloat) return [cast(bitsOf(from) < bitsOf(to) ? "fpext" : "fptrunc")];
    if (isToFloat) return [cast("sitofp"), cast("uitofp")];
    if (isFromFloat) {
      // Bochs 2.7 takes some values from 2 ** 63 on to be out of range.
      const large = `%x = ${call("fabs", from, "%b")}; %y = fmul [${from}] %x, #${
        (Math.min(top, 2 ** 62) / 128 * 1.5).toFixed(1)
      }`;
      const saturating = ["fptosi", "fptoui"].map((op) => `%r = call [${to}] @llvm.${op}.sat([${from}] %b)`);
      return [cast("fptosi"), `${large}; ${cast("fptoui", "%y")}`, ...saturating];
    }
    if (bitsOf(from) < bitsOf(to)) return [cast("sext"), cast("zext")];
    const near = `%s = ashr [${from}] %b, #${bitsOf(from) - bitsOf(to) - 2}`;
    const clamped = (low: number, high: number) =>
      `${near}; %x = ${call("smax", from, "%s", `#${low}`)}; %y = ${call("smin", from, "%x", `#${high}`)}; ${
        cast("trunc", "%y")
      }`;
    const capped = `${near}; %y = ${call("umin", from, "%s", `#${2 * top - 1}`)}; ${cast("trunc", "%y")}`;
    return [cast("trunc"), clamped(-top, top - 1), clamped(0, 2 * top - 1), capped];
  };
  const pairs = [...all.flatMap((from) => all.map((to) => [from, to])), ["half", "float"], ["float", "half"]];
  return pairs.filter(([from, to]) => from !== to).flatMap(([from, to]) =>
    lengthsFor(from, to).flatMap((lanes) => bodies(from, to).map((body) => ({ lanes, from, to, body })))
  );
}

const CONDITIONS = {
  icmp: "eq ne ugt uge ult ule sgt sge slt sle",
  fcmp: "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno",
};

function booleans(from: string, lanes: number, dice: Dice): Case[] {
  const op = from[0] === "i" ? "icmp" : "fcmp", T = `[${from}]`, bits = `i${lanes}`;
  // Among floats, 0 / 0 makes a NaN of every zero.
  const left = op === "icmp" ? `%l = or ${T} %a, #0` : `%u = fdiv ${T} %a, %a; %l = fmul ${T} %u, %a`;
  const compare = (right = "%b", cc = dice.pick(CONDITIONS[op].split(" "))) =>
    `${left}; %c = ${op} ${cc} ${T} %l, ${right}`;
  const extended = (body: string): Case => {
    const to = dice.pick(INTEGERS);
    return { lanes, from, to, body: `${body}; %r = ${dice.pick(["sext", "zext"])} [i1] %d to [${to}]` };
  };
  const scalar = (to: string, body: string): Case => ({ lanes, from, to, length: 0, body: `${compare()}; ${body}` });
  const packed = `%w = bitcast [i1] %c to ${bits}`, same = "%d = or [i1] %c, #false";
  const mask = (make: (lane: number) => number) => `[i32] ${literal("i32", listOf(lanes, make))}`;
  return [
    ...CONDITIONS[op].split(" ").map((cc) => extended(`${compare("%b", cc)}; %d = and [i1] %c, %k`)),
    ...["eq", "ne", "slt", "sgt"].filter(() => op === "icmp").flatMap((cc) => [
      extended(`${compare("zeroinitializer", cc)}; ${same}`),
      extended(`%x = and ${T} %a, %b; %y = and ${T} %x, #3; %d = icmp ${cc} ${T} %y, zeroinitializer`),
      extended(`%d = icmp ${cc} ${T} %b, %a`),
    ]),
    ...["or", "xor", "add", "mul"].map((logic) => extended(`${compare()}; %d = ${logic} [i1] %c, %k`)),
    extended(`${compare()}; %x = xor [i1] %c, #true; %d = and [i1] %x, %k`),
    ...[1, -2].flatMap((by) => {
      const indices = mask((i) => i + by >= 0 && i + by < lanes ? i + by : lanes);
      return extended(`${compare()}; %d = shufflevector [i1] %c, [i1] zeroinitializer, ${indices}`);
    }),
    extended(`${compare()}; %d = icmp ult [i1] %c, %k`),
    extended(`${compare()}; %d = select [i1] %k, [i1] %c, [i1] ${literal("i1", listOf(lanes, () => dice.below(2)))}`),
    extended(`${compare()}; %s = trunc i32 %n to i1; %d = select i1 %s, [i1] %c, [i1] %k`),
    extended(`${compare()}; %d = shufflevector [i1] %c, [i1] %k, ${mask(() => dice.below(2 * lanes))}`),
    extended(
      `${compare()}; %s = trunc i32 %n to i1; %i = urem i32 %n, ${lanes}; %d = insertelement [i1] %c, i1 %s, i32 %i`,
    ),
    extended(
      `${compare()}; %s = trunc i32 %n to i1; br i1 %s, label %left, label %two; left: store volatile i8 0, ptr %out;
      br label %two; two: %d = phi [i1] [%c, %entry], [%k, %left]`,
    ),
    ...op === "icmp" ? [extended(`%d = trunc ${T} %b to [i1]`)] : [],
    ...[...INTEGERS, ...FLOATS].map((to) => ({
      lanes,
      from,
      to,
      body:
        `${compare()}; %x = load [${to}], ptr %p, align 1; %r = select [i1] %c, [${to}] zeroinitializer, [${to}] %x`,
    })),
    { lanes, from, to: "float", body: `${compare()}; %r = ${dice.pick(["sitofp", "uitofp"])} [i1] %c to [float]` },
    ...lanes > 64 ? [] : [scalar("i128", `${packed}; %r = zext ${bits} %w to i128`)],
    ...[0, -1].map((bound) =>
      scalar("i8", `${packed}; %t = icmp eq ${bits} %w, ${bound}; %r = select i1 %t, i8 5, i8 9`)
    ),
    ...["and", "or", "xor"].map((fold) =>
      scalar("i8", `%t = call i1 @llvm.vector.reduce.${fold}([i1] %c); %r = zext i1 %t to i8`)
    ),
    scalar("i8", `%i = urem i32 %n, ${lanes}; %t = extractelement [i1] %c, i32 %i; %r = zext i1 %t to i8`),
    ...lanes % 8 === 0
      ? [scalar("i8", "%q = getelementptr i8, ptr %out, i32 1; store [i1] %c, ptr %q, align 1; %r = add i8 0, 0")]
      : [],
    ...[lanes >> 1, lanes * 2].filter((length) => length > 1 && length <= 128).flatMap((length) =>
      ["%k", "zeroinitializer"].map((second) => {
        const indices = literal("i32", listOf(length, (i) => length < lanes ? length + i : i));
        const body = `${compare()}; %d = shufflevector [i1] %c, [i1] ${second}, <${length} x i32> ${indices};
          %r = sext <${length} x i1> %d to <${length} x i8>`;
        return { lanes, from, to: "i8", length, body };
      })
    ),
  ];
}

function shuffles(t: string, lanes: number, dice: Dice): Case[] {
  const step = 128 / bitsOf(t);
  const kinds = (length: number): ((lane: number) => number)[] => {
    const table = listOf(256, () => dice.below(2 * lanes)), start = dice.below(2 * lanes), unit = 1 << dice.below(6);
    const home = (i: number) => i % lanes - i % step, side = (i: number) => table[i] % 2 * lanes;
    return [
      (i) => table[i],
      (i) => table[i] % lanes,
      (i) => i % lanes + side(i),
      (i) => i + start,
      (i) => (i + start) % lanes,
      (i) => i % unit,
      (i) => i * unit,
      (i) => i + Math.floor(start / length) * length,
      (i) => table[Math.floor(i / unit)] * unit + i % unit,
      (i) => table[Math.floor(i / step)] * step + i % step,
      (i) => Math.floor(i / step) === start % 4 ? lanes + i % step : i,
      (i) => i < length / 2 ? i : lanes + i - length / 2,
      (i) => home(i) + table[i % step] % step,
      (i) => home(i) + table[i] % step + side(i),
      (i) => home(i) + table[i] % step + i % 2 * lanes,
      (i) => home(i) + table[i % step] % step + (i % step < step / 2 ? 0 : lanes),
      (i) => home(i) + (i % step >> 1) + start % 2 * step / 2 + i % 2 * lanes,
      (i) => home(i) + (i + start) % step + (i % step + start % step >= step ? lanes : 0),
      (i) => i - i % 4 + table[i % 4] % 4,
    ];
  };
  return [lanes / 4, lanes / 2, lanes, lanes, lanes * 2].filter((length) => length > 1).flatMap((length) =>
    kinds(length).map((index) => {
      const indices = listOf(length, (i) => Math.abs(index(i)) % (2 * lanes));
      const hole = dice.oneIn(3) ? dice.below(length) : undefined;
      const second = dice.pick(["%b", "%b", "%b", "%a", "zeroinitializer"]);
      const shuffle = `shufflevector [${t}] %a, [${t}] ${second}, <${length} x i32> ${
        literal("i32", hole === undefined ? indices : indices.with(hole, -1))
      }`;
      const body = hole === undefined
        ? `%r = ${shuffle}`
        : `%s = ${shuffle}; %r = insertelement <${length} x ${t}> %s, ${t} zeroinitializer, i32 ${hole}`;
      return { lanes, from: t, to: t, length, body };
    })
  );
}

function accesses(t: string, lanes: number): Case[] {
  const T = `[${t}]`,
    spread = (base: string) =>
      [["i32", "sext"], ["i8", "zext"], ["i64", "bitcast"]].map(([index, cast]) =>
        `%i = load [${index}], ptr %p, align 1; %j = and [${index}] %i, #15; %h = ${cast} [${index}] %j to [i64];
      %g = add [i64] %h, #${index === "i8" ? 0 : -3}; %o = getelementptr ${t}, ptr ${base}, i32 3;
      %q = getelementptr ${t}, ptr %o, [i64] %g`
      ).concat(`%q = getelementptr ${t}, ptr ${base}, [i32] ${literal("i32", listOf(lanes, (i) => i * 7 % 19))}`);
  const loads = ["%a", "zeroinitializer"].flatMap((other) => [
    ...["load", "expandload"].map((name) => `%r = ${call(`masked.${name}`, t, "ptr %p", "[i1] %k", other)}`),
    ...["%k", "#true"].flatMap((on) =>
      spread("%p").map((addresses) => `${addresses}; %r = ${call("masked.gather", t, "[ptr] %q", `[i1] ${on}`, other)}`)
    ),
  ]);
  const stores = [
    ...["store", "compressstore"].map((name) => `call void @llvm.masked.${name}(${T} %a, ptr %out, [i1] %k)`),
    ...spread("%out").map((addresses) => `${addresses}; call void @llvm.masked.scatter(${T} %a, [ptr] %q, [i1] %k)`),
  ];
  return [
    ...loads.map((body) => ({ lanes, from: t, to: t, body })),
    ...stores.map((body) => ({ lanes, from: t, to: "i8", length: 0, body: `${body}; %r = load i8, ptr %out` })),
  ];
}

function reductions(t: string, lanes: number): Case[] {
  return (t[0] === "i" ? ["add", "mul", "xor", "smin", "umax"] : ["fmax"])
    .map((fold) => ({
      lanes,
      from: t,
      to: t,
      length: 0,
      body: `%r = call ${t} @llvm.vector.reduce.${fold}([${t}] %a)`,
    }));
}

const STRICTLY = 'metadata !"fpexcept.strict") strictfp';

function constrained(each: Case): Case[] {
  const [, op, operand, type] = /^%r = (fp\w+|.itofp) (\S+ %b) to (\S+)$/.exec(each.body) ?? [];
  const mode = /trunc|tofp/.test(op) ? 'metadata !"round.dynamic",' : "";
  const body = `%r = call ${type} @llvm.experimental.constrained.${op}(${operand}, ${mode} ${STRICTLY}`;
  // Bochs 2.7 rounds to halves otherwise than software does.
  return op && each.to !== "half" ? [{ ...each, body }] : [];
}

function constrainedComparisons(t: string): Case[] {
  return lengthsFor(t).flatMap((lanes) =>
    CONDITIONS.fcmp.split(" ").flatMap((cc) =>
      ["fcmp", "fcmps"].map((name) => {
        const test =
          `call [i1] @llvm.experimental.constrained.${name}([${t}] %a, [${t}] %b, metadata !"${cc}", ${STRICTLY}`;
        return { lanes, from: t, to: "i32", body: `%c = ${test}; %r = sext [i1] %c to [i32]` };
      })
    )
  );
}

function scalarChoices(t: string): Case[] {
  const operands = ["x", "y", "z"].map((name, i) => `%${name} = extractelement [${t}] %a, i32 ${i}`).join(";");
  const conditions = [`fcmp ule ${t} %x, %z`, "icmp slt i32 %n, 0", "trunc i32 %n to i1"];
  const values = [`fsub ${t} %x, %y`, `fneg ${t} %y`, `call ${t} @llvm.fma(${t} %y, ${t} %x, ${t} %z)`];
  return conditions.flatMap((condition) =>
    values.flatMap((value) =>
      ["%x", "%y", "%z", "0.0"].map((other) => {
        const body = `${operands}; %c = ${condition}; %v = ${value}; %r = select i1 %c, ${t} %v, ${t} ${other}`;
        return { lanes: 4, from: t, to: t, length: 0, body };
      })
    )
  );
}

export function allCases(seed: number): Case[] {
  const dice = new Dice(seed);
  return [
    ...[...INTEGERS, ...FLOATS].flatMap((t) =>
      lengthsFor(t).flatMap((lanes) => [
        ...[...t[0] === "i" ? integerBodies(t, lanes) : floatBodies(t, lanes), ...elementBodies(t, lanes)]
          .map((body) => ({ lanes, from: t, to: t, body })),
        ...booleans(t, lanes, dice),
        ...lanes % 3 === 0 ? [] : shuffles(t, lanes, dice),
        ...accesses(t, lanes),
        ...reductions(t, lanes),
      ])
    ),
    ...conversions(),
    ...FLOATS.flatMap(scalarChoices),
    ...conversions().flatMap(constrained),
    ...FLOATS.flatMap(constrainedComparisons),
  ];
}
