/**
 * The intrinsics that take or give scalable vectors. A signature is as in `build/intrinsics/intrinsic.ts`, and is held
 * against the types as they would be if `vscale` were 1.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i1, type ValueType } from "../../../core/dag/value_type.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { type FunctionType, leastType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { calleeOf } from "../build/calls.ts";
import { rangesOfClasses } from "../build/intrinsics/floats.ts";
import { checkCallee, immediate, matchesSignature } from "../build/intrinsics/intrinsic.ts";
import { compare, select } from "../build/operations.ts";
import { isUndefined } from "../build/values.ts";
import { buildMaskedLoad, buildMaskedStore, isOnlyAccessed } from "./accesses.ts";
import { foldLanes } from "./by_lane.ts";
import * as lanes from "./lanes.ts";
import { operationOf } from "./operations.ts";
import { buildByLane, isDoneByLane } from "./scalar_intrinsics.ts";
import { times, wholeOf } from "./parts.ts";
import { predicatedIntrinsics } from "./predicated.ts";
import { dotProduct, leadingFalse, orderedSum, partialSum, reduce } from "./reductions.ts";
import { type ScalableValues, stemOf } from "./values.ts";

/** A call that is being built. */
export interface Site {
  readonly values: ScalableValues;
  readonly s: ScalableValues["s"];
  readonly call: Call;
  /** The result's, or `none` if that is a struct or void. */
  readonly type: ValueType;
  /** An argument's parts, or its one node. */
  readonly argument: (index: number) => Parts;
}

/** It gives the result's parts or members. Unless it `mixes` them, no fixed vector may stand beside the scalable ones. */
export type ScalableIntrinsic = readonly [signature: string, build: (site: Site) => readonly Node[], mixes?: "mixes"];

type Table = Readonly<Record<string, ScalableIntrinsic>>;

const SCALARS = ["i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "ptr"];

/** For what a signature cannot say. */
function check(holds: boolean, call: Call): void {
  if (!holds) {
    refuse(
      `The intrinsic "@${calleeOf(call)!.name}" cannot have the type ${printType(call.signature.type)}`,
      call.position,
    );
  }
}

/** One operation over the first `count` arguments. */
function direct(signature: string, op: Op, count = signature.split(" ").length - 1): ScalableIntrinsic {
  return [
    signature,
    ({ s, call, type, argument }) => s.lanewise(op, type.element, times(count, argument), 0, call.flags),
  ];
}

function namesakes(signature: string, names: string, count?: number): Table {
  return Object.fromEntries(
    names.split(" ").map((name) => [name, direct(signature, Op[name as keyof typeof Op], count)]),
  );
}

function withOverflow(op: Op, test: Op): ScalableIntrinsic {
  return ["{int,bool} int int", ({ s, argument }) => {
    const operands = times(2, argument);
    return [...s.lanewise(op, operands[0][0].type.element, operands), ...s.lanewise(test, i1, operands)];
  }];
}

function threeWay(greater: Condition, less: Condition): ScalableIntrinsic {
  return ["int2 int int", ({ s, type, argument }) => {
    const tests = [greater, less].map((condition) => s.lanewise(Op.setcc, i1, times(2, argument), condition));
    return s.lanewise(Op.sub, type.element, tests.map((test) => s.resize(test, type.element)));
  }];
}

function integerIntrinsics(): Table {
  return {
    ...namesakes("int int int", "smin smax umin umax"),
    ...namesakes("int int i1 | int int", "abs ctlz cttz", 1),
    ...namesakes("int int", "ctpop bitreverse bswap"),
    ...namesakes("int int int int", "fshl fshr"),
    "sadd.sat": direct("int int int", Op.saddSat),
    "uadd.sat": direct("int int int", Op.uaddSat),
    "ssub.sat": direct("int int int", Op.ssubSat),
    "usub.sat": direct("int int int", Op.usubSat),
    "sadd.with.overflow": withOverflow(Op.add, Op.saddOverflow),
    "uadd.with.overflow": withOverflow(Op.add, Op.uaddOverflow),
    "ssub.with.overflow": withOverflow(Op.sub, Op.ssubOverflow),
    "usub.with.overflow": withOverflow(Op.sub, Op.usubOverflow),
    "smul.with.overflow": withOverflow(Op.mul, Op.smulOverflow),
    "umul.with.overflow": withOverflow(Op.mul, Op.umulOverflow),
    "scmp": threeWay(Condition.sgt, Condition.slt),
    "ucmp": threeWay(Condition.ugt, Condition.ult),
  };
}

function multiplyAdd({ s, values, call, type: { element }, argument }: Site): Parts {
  const mayFuse = values.lowering.options.fpContract !== "off";
  const [x, y, z] = times(3, argument);
  const fused = mayFuse
    ? x.map((part, i) => s.attempt(Op.fma, part.type, [part, y[i], z[i]], 0, call.flags))
    : [undefined];
  if (fused.every((part) => part !== undefined)) return fused;
  const flags = call.flags & ~Flag.contract;
  return s.lanewise(Op.fadd, element, [s.lanewise(Op.fmul, element, [x, y], 0, flags), z], 0, flags);
}

/** A NaN gives way to the other operand. */
function preferringNumbers(op: Op): ScalableIntrinsic {
  return ["float float float", ({ s, type: { element }, argument }) => {
    const [x, y] = times(2, argument);
    const unlessNaN = (value: Parts, other: Parts): Parts =>
      s.lanewise(Op.select, element, [s.lanewise(Op.setcc, i1, [value, value], Condition.funo), other, value]);
    return s.lanewise(op, element, [unlessNaN(x, y), unlessNaN(y, x)]);
  }];
}

function roundedToInteger(op: Op): ScalableIntrinsic {
  return ["int float", ({ s, type, argument }) => {
    const value = argument(0);
    return s.lanewise(Op.fptosi, type.element, [s.lanewise(op, value[0].type.element, [value])]);
  }];
}

function testClass({ s, call, type, argument }: Site): Parts {
  const { element } = argument(0)[0].type;
  const word = asInteger(element);
  const { ignoresSign, ranges } = rangesOfClasses(element, immediate(call, 1));
  const bits = s.lanewise(Op.bitcast, word, [argument(0)]);
  const key = ignoresSign ? s.lanewise(Op.and, word, [bits, s.filled(bits, lowMask(word.bits - 1))]) : bits;
  return ranges.reduce((result, [start, more]) => {
    const offset = s.lanewise(Op.sub, word, [key, s.filled(key, start)]);
    return s.lanewise(Op.or, i1, [s.lanewise(Op.setcc, i1, [offset, s.filled(key, more)], Condition.ule), result]);
  }, s.splat(type, s.b.constant(i1, 0)));
}

function floatIntrinsics(): Table {
  return {
    ...namesakes("float float", "fabs sqrt floor ceil rint nearbyint round roundeven canonicalize"),
    ...namesakes("float float float", "copysign minnum maxnum minimum maximum"),
    "trunc": direct("float float", Op.ftrunc),
    "fma": direct("float float float float", Op.fma),
    "fmuladd": ["float float float float", multiplyAdd],
    "minimumnum": preferringNumbers(Op.minimum),
    "maximumnum": preferringNumbers(Op.maximum),
    "is.fpclass": ["bool float i32", testClass],
    "fptosi.sat": direct("int float", Op.fptosiSat),
    "fptoui.sat": direct("int float", Op.fptouiSat),
    "lrint": roundedToInteger(Op.rint),
    "llrint": roundedToInteger(Op.rint),
    "lround": roundedToInteger(Op.round),
    "llround": roundedToInteger(Op.round),
  };
}

function reduction(word: string, op: Op): ScalableIntrinsic {
  return [`lane ${word}`, ({ s, call, argument }) => [reduce(s, op, argument(0), call.flags)]];
}

/** The narrow lanes that a value was extended from, and whether with their sign. */
function unextended(values: ScalableValues, value: Value): { parts: Parts; isSigned: boolean } | undefined {
  const operation = operationOf(values, value);
  if (operation?.opcode !== "sext" && operation?.opcode !== "zext") return undefined;
  return { parts: values.members(operation.operands[0]), isSigned: operation.opcode === "sext" };
}

/** The input is a product of extended lanes, or such lanes themselves; a folded tail may have zeroed some. */
function asDotProduct({ s, values, call, argument }: Site): Parts | undefined {
  const outer = operationOf(values, call.operands[2]);
  const isMasked = outer?.opcode === "select" && outer.operands[0].type.kind === "scalable" &&
    outer.operands[2].kind === "zero";
  const input = isMasked ? outer.operands[1] : call.operands[2];
  const product = operationOf(values, input);
  const [left, right] = (product?.opcode === "mul" ? product.operands : [input]).map((each) =>
    unextended(values, each)
  );
  if (!left || !right && product?.opcode === "mul" || left.parts[0].type.element === i1) return undefined;
  const { parts, isSigned } = right ?? { parts: s.filled(left.parts, 1), isSigned: left.isSigned };
  const factor = isMasked
    ? s.lanewise(Op.select, parts[0].type.element, [values.members(outer.operands[0]), parts, s.filled(parts, 0)])
    : parts;
  return dotProduct(s, argument(0), left.parts, factor, Number(left.isSigned) + 2 * Number(isSigned));
}

function partialReduction(word: string, op: Op): ScalableIntrinsic {
  return [`${word} ${word} vector`, (site) => {
    const { s, call, type, argument } = site;
    const { element, leastLanes } = wholeOf(argument(1));
    check(element === type.element && leastLanes % type.leastLanes === 0, call);
    return (op === Op.add ? asDotProduct(site) : undefined) ?? partialSum(s, op, argument(0), argument(1), call.flags);
  }];
}

function reductionIntrinsics(): Table {
  const integerOps = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] as const;
  return {
    ...Object.fromEntries(integerOps.map((name) => [`vector.reduce.${name}`, reduction("int", Op[name])])),
    "vector.reduce.fmin": reduction("float", Op.minnum),
    "vector.reduce.fmax": reduction("float", Op.maxnum),
    "vector.reduce.fminimum": reduction("float", Op.minimum),
    "vector.reduce.fmaximum": reduction("float", Op.maximum),
    "vector.reduce.fadd": ["lane lane float", ({ s, call: { flags }, argument }) => {
      const [start] = argument(0);
      if (!(flags & Flag.reassoc)) return [orderedSum(s, start, argument(1))];
      return [s.b.binary(Op.fadd, reduce(s, Op.fadd, argument(1), flags), start, flags)];
    }],
    "vector.reduce.fmul": [
      "lane lane float",
      ({ s, argument }) => [foldLanes(s, Op.fmul, argument(0)[0], argument(1))],
    ],
    "vector.partial.reduce.add": partialReduction("int", Op.add),
    "vector.partial.reduce.fadd": partialReduction("float", Op.fadd),
    "experimental.cttz.elts": ["size int i1", ({ s, type, argument }) => {
      const value = argument(0);
      return [s.b.resize(leadingFalse(s, s.lanewise(Op.setcc, i1, [value, s.filled(value, 0)], Condition.ne)), type)];
    }],
    "vector.extract.last.active": [
      SCALARS.map((word) => `${word} any bool ${word}`).join(" | "),
      ({ s, call, type, argument }) => {
        const { b } = s;
        const { leastLanes, element } = wholeOf(argument(0));
        check(element === type, call);
        const end = b.binary(Op.sub, s.scaled(leastLanes), leadingFalse(s, lanes.reverse(s, argument(1))));
        const last = lanes.extractElement(s, argument(0), b.offset(end, -1));
        return [select(b, compare(b, Condition.eq, end, 0), argument(2)[0], last)];
      },
    ],
  };
}

function interleave(count: number): ScalableIntrinsic {
  return ["vector" + " any".repeat(count), ({ s, values, call, type, argument }) => {
    const field = values.typeOf(call.operands[1]);
    check(field.element === type.element && field.leastLanes * count === type.leastLanes, call);
    const build = (): Parts => lanes.interleave(s, times(count, argument));
    if (!call.result || !isOnlyAccessed(values, call)) return build();
    values.postpone(call.result, build);
    return [];
  }];
}

function deinterleave(count: number): ScalableIntrinsic {
  return [`{${times(count, () => "any")}} vector`, ({ s, values, call, argument }) => {
    const whole = values.typeOf(call.operands[1]);
    const field = call.type.kind === "struct" ? values.typeOf({ type: call.type.fields[0] }) : whole;
    check(field.element === whole.element && field.leastLanes * count === whole.leastLanes, call);
    return (values.fields.get(call.operands[1]) ?? lanes.deinterleave(s, argument(0), count)).flat();
  }];
}

function splice(fromEnd: boolean): ScalableIntrinsic {
  return [
    "any any any i32",
    ({ s, argument }) =>
      lanes.splice(s, argument(0), argument(1), s.b.resize(argument(2)[0], s.lowering.pointer), fromEnd),
  ];
}

/** Whether `part` can lie in `whole` from lane `start` on. */
function fitsIn(part: ValueType, whole: ValueType, start: number): boolean {
  if (whole.kind !== "scalable" || part.element !== whole.element) return false;
  return part.lanes > 0 || start % part.leastLanes === 0 && start + part.leastLanes <= whole.leastLanes;
}

function laneIntrinsics(): Table {
  const counts = [2, 3, 4, 5, 6, 7, 8];
  return {
    ...Object.fromEntries(counts.map((count) => [`vector.interleave${count}`, interleave(count)])),
    ...Object.fromEntries(counts.map((count) => [`vector.deinterleave${count}`, deinterleave(count)])),
    "stepvector": ["int", ({ s, type }) => lanes.steps(s, type)],
    "get.active.lane.mask": ["bool size size", ({ s, call, type, argument }) => {
      const [[start], [end]] = times(2, argument);
      const { b, lowering: { pointer } } = s;
      check(start.type === end.type, call);
      if (start.type.bits <= pointer.bits) {
        return lanes.laneMask(s, type.leastLanes, b.resize(start, pointer), b.resize(end, pointer));
      }
      const count = b.binary(Op.umin, b.binary(Op.usubSat, end, start), 2 ** pointer.bits - 1);
      return lanes.laneMask(s, type.leastLanes, s.index(0), b.resize(count, pointer));
    }],
    "vector.reverse": ["any any", ({ s, argument }) => lanes.reverse(s, argument(0))],
    "vector.splice": ["any any any i32", ({ s, call, argument }) => {
      const offset = immediate(call, 2) | 0;
      return lanes.splice(s, argument(0), argument(1), s.index(Math.abs(offset)), offset < 0);
    }],
    "vector.splice.left": splice(false),
    "vector.splice.right": splice(true),
    "vector.extract": ["vector vector i64", ({ s, values, call, type, argument }) => {
      const start = immediate(call, 1);
      check(fitsIn(type, values.typeOf(call.operands[1]), start), call);
      return type.lanes
        ? [lanes.extractFixed(s, argument(0), type, start)]
        : lanes.extractScalable(s, argument(0), type, start);
    }, "mixes"],
    "vector.insert": ["any any vector i64", ({ s, values, call, type, argument }) => {
      const part = values.typeOf(call.operands[2]);
      const start = immediate(call, 2);
      check(fitsIn(part, type, start) && values.typeOf(call.operands[1]) === type, call);
      if (!part.lanes) return lanes.insertScalable(s, argument(0), argument(1), start);
      return lanes.insertFixed(s, argument(0), argument(1)[0], start, !isUndefined(call.operands[1]));
    }, "mixes"],
    "vector.match": ["bool int vector bool", ({ s, values, call, type, argument }) => {
      const [haystack, needles, mask] = call.operands.slice(1).map((operand) => values.typeOf(operand));
      check(
        haystack.kind === "scalable" && mask === type && needles.lanes > 0 && needles.element === haystack.element,
        call,
      );
      const found = times(needles.lanes, (i) => {
        const needle = s.b.node(Op.extractElement, needles.element, [argument(1)[0], s.index(i)]);
        return s.lanewise(Op.setcc, i1, [argument(0), s.splat(haystack, needle)], Condition.eq);
      });
      return s.lanewise(Op.and, i1, [found.reduce((any, one) => s.lanewise(Op.or, i1, [any, one])), argument(2)]);
    }, "mixes"],
    "vector.compress": ["any any bool any", ({ s, call, type, argument }) => {
      const [[value, ...more], [mask], otherwise] = times(3, argument);
      if (more.length > 0) refuse(`Cannot compress the scalable vector ${type.name}: not supported`, call.position);
      const packed = [s.make("compress", type, [value, mask])];
      if (isUndefined(call.operands[3])) return packed;
      const isPicked = lanes.laneMask(s, type.leastLanes, s.index(0), s.make("countTrue", s.lowering.pointer, [mask]));
      return s.lanewise(Op.select, type.element, [isPicked, packed, otherwise]);
    }],
  };
}

function accessIntrinsics(): Table {
  const load = ({ values, call }: Site): Parts => buildMaskedLoad(values, call);
  const store = ({ values, call }: Site): Parts => buildMaskedStore(values, call);
  return {
    "masked.load": ["any ptr bool any | any ptr i32 bool any", load],
    "masked.gather": ["any pointers bool any | any pointers i32 bool any", load],
    "masked.store": ["void any ptr bool | void any ptr i32 bool", store],
    "masked.scatter": ["void any pointers bool | void any pointers i32 bool", store],
  };
}

const LANEWISE: Table = { ...integerIntrinsics(), ...floatIntrinsics() };

const TABLE: ReadonlyMap<string, ScalableIntrinsic> = new Map(
  [LANEWISE, reductionIntrinsics(), laneIntrinsics(), accessIntrinsics(), predicatedIntrinsics(LANEWISE)]
    .flatMap((part) => Object.entries(part)),
);

export function buildIntrinsic(values: ScalableValues, call: Call): readonly Node[] {
  const { s } = values;
  const callee = calleeOf(call)!;
  const stem = stemOf(call) ?? "";
  const { type } = call.signature;
  checkCallee(call, callee);
  const argument = (index: number): Parts => values.members(call.operands[index + 1]);
  if (!TABLE.has(stem) && isDoneByLane(stem)) return buildByLane(values, call);
  const [signature, build, mixes] = TABLE.get(stem) ??
    refuse(`Cannot compile the intrinsic "@${callee.name}": not supported`, call.position);
  const hasFixed = [type.result, ...type.parameters].flatMap((each) => each.kind === "struct" ? each.fields : each)
    .some(({ kind }) => kind === "vector");
  check(matchesSignature(signature, leastType(type) as FunctionType) && (mixes !== undefined || !hasFixed), call);
  return s.target.intrinsic?.(s, stem, argument, call) ??
    build({ values, s, call, type: values.typeOf(call), argument });
}
