/**
 * The EVEX instructions that compute, for each type of result.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { all, bitAnd, equal, isFalse, lanes, oneOf, opOf, uses, within } from "../../../core/pattern/expressions.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { and, not, select, setcc } from "../../../core/pattern/trees.ts";
import type { Has } from "../features.ts";
import { FLOAT_AND, FLOAT_OR, FLOAT_XOR } from "../ops.ts";
import { ROUNDINGS } from "../patterns/float.ts";
import { c, k, x, y } from "../patterns/operands.ts";
import * as sse from "../vectors/ops.ts";
import { v2i64 } from "../vectors/types.ts";
import { FUSED, TERNARY } from "./ops.ts";
import { mnemonicFor, type Row } from "./rows.ts";
import { isFull } from "./types.ts";

type Table = readonly (readonly [Op, string])[];

const BINARY: Table = [
  [Op.add, "paddb paddw paddd paddq"],
  [Op.sub, "psubb psubw psubd psubq"],
  [Op.saddSat, "paddsb paddsw"],
  [Op.uaddSat, "paddusb paddusw"],
  [Op.ssubSat, "psubsb psubsw"],
  [Op.usubSat, "psubusb psubusw"],
  [Op.umin, "pminub pminuw pminud pminuq"],
  [Op.umax, "pmaxub pmaxuw pmaxud pmaxuq"],
  [Op.smin, "pminsb pminsw pminsd pminsq"],
  [Op.smax, "pmaxsb pmaxsw pmaxsd pmaxsq"],
  [Op.mul, "- pmullw pmulld pmullq/dq"],
  [Op.mulhs, "- pmulhw"],
  [Op.mulhu, "- pmulhuw"],
  [Op.shl, "- psllvw psllvd psllvq"],
  [Op.lshr, "- psrlvw psrlvd psrlvq"],
  [Op.ashr, "- psravw psravd psravq"],
  [Op.rotl, "- - prolvd prolvq"],
  [Op.rotr, "- - prorvd prorvq"],
  [Op.fadd, "- - - - addps addpd"],
  [Op.fsub, "- - - - subps subpd"],
  [Op.fmul, "- - - - mulps mulpd"],
  [Op.fdiv, "- - - - divps divpd"],
  [sse.AVERAGE, "pavgb pavgw"],
  [sse.MULTIPLY_LOW_HALVES, "- - - pmuludq"],
  [sse.MULTIPLY_SIGNED_HALVES, "- - - pmuldq"],
];

const UNARY: Table = [
  [Op.abs, "pabsb pabsw pabsd pabsq"],
  [Op.ctlz, "- - plzcntd/cd plzcntq/cd"],
  [Op.ctpop, "popcntb/bitalg popcntw/bitalg popcntd/vpopcntdq popcntq/vpopcntdq"],
  [Op.sqrt, "- - - - sqrtps sqrtpd"],
];

/** Between integers and floats of one width. */
export const EVEN_CONVERSIONS: Table = [
  [Op.sitofp, "- - - - cvtdq2ps cvtqq2pd/dq"],
  [Op.uitofp, "- - - - cvtudq2ps cvtuqq2pd/dq"],
  [Op.fptosi, "- - cvttps2dq cvttpd2qq/dq"],
  [Op.fptoui, "- - cvttps2udq cvttpd2uqq/dq"],
];

const FUNNELS: Table = [
  [Op.fshl, "- pshldw/vbmi2 pshldd/vbmi2 pshldq/vbmi2"],
  [Op.fshr, "- pshrdw/vbmi2 pshrdd/vbmi2 pshrdq/vbmi2"],
];

const ROUNDING = "- - - - rndscaleps rndscalepd";

/** The shared operations that are one instruction. */
export const DIRECT: Table = [
  ...BINARY.filter(([op]) => op < Op.firstCustom),
  ...UNARY,
  ...FUNNELS,
  ...ROUNDINGS.map(([op]) => [op, ROUNDING] as const),
  [Op.fma, "- - - - fmadd231ps fmadd231pd"],
];

const SHIFTS: Table = [
  [sse.SHIFT_LEFT, "- psllw pslld psllq"],
  [sse.SHIFT_RIGHT, "- psrlw psrld psrlq"],
  [sse.SHIFT_SIGNED, "- psraw psrad psraq"],
];

const ROTATIONS: Table = [[Op.rotl, "- - prold prolq"], [Op.rotr, "- - prord prorq"]];

export function counterpart(type: ValueType): ValueType {
  return type.kind === "float" ? asInteger(type) : withElement(type, type.bits === 32 ? f32 : f64);
}

/** The rows that `make` gives for those of a table's instructions that exist. */
export function rowsFrom(table: Table, type: ValueType, has: Has, make: (op: Op, mnemonic: string) => Row[]): Row[] {
  return table.flatMap(([op, names]) => {
    const mnemonic = mnemonicFor(names, type, has);
    return mnemonic ? make(op, mnemonic) : [];
  });
}

/** The row of an instruction whose sources are its operation's operands, all of one type. */
export function plainRow(op: Op, mnemonic: string, type: ValueType, count: number): Row {
  const sources = new Array<ValueType>(count).fill(type);
  return { mnemonic, sources, match: (...terms) => tree(op, terms), commutes: OPS[op].commutative };
}

export function arithmeticRows(type: ValueType, has: Has): Row[] {
  const from = (table: Table, make: (op: Op, mnemonic: string) => Row[]): Row[] => rowsFrom(table, type, has, make);
  const count = bitAnd(c, type.bits - 1);
  return [
    ...from(BINARY, (op, mnemonic) => [plainRow(op, mnemonic, type, 2)]),
    ...from(UNARY, (op, mnemonic) => [plainRow(op, mnemonic, type, 1)]),
    ...from(EVEN_CONVERSIONS, (op, mnemonic) => [plainRow(op, mnemonic, counterpart(type), 1)]),
    ...from([[sse.MULTIPLY_ADD_PAIRS, "- - pmaddwd/bw"]], (op, mnemonic) => [
      { ...plainRow(op, mnemonic, type, 2), memory: "whole" },
    ]),
    ...from([[sse.SUM_DISTANCES, "- - - psadbw/bw"]], (op, mnemonic) => [
      { ...plainRow(op, mnemonic, type, 2), memory: "whole", isUnmaskable: true },
    ]),
    ...from(SHIFTS, (op, mnemonic) => [
      {
        mnemonic,
        sources: [type],
        match: (value) => tree(op, [value, typed(i32, constant(c))]),
        immediate: c,
        when: within(c, 0, 0xff),
        // Only the longer encoding reads memory.
        memory: isFull(type) ? undefined : "never",
      },
      { mnemonic, sources: [type, v2i64], match: (...terms) => tree(op, terms), when: lanes(y), memory: "never" },
    ]),
    ...from(ROTATIONS, (op, mnemonic) => [
      { mnemonic, sources: [type], match: (value) => tree(op, [value, constant(c)]), immediate: count },
    ]),
    ...from(FUNNELS, (op, mnemonic) => {
      const funnel = (kept: Term, other: Term, by: Term): Tree =>
        tree(op, op === Op.fshl ? [kept, other, by] : [other, kept, by]);
      return [
        { mnemonic, sources: [type, type], match: (kept, other) => funnel(kept, other, constant(c)), immediate: count },
        { mnemonic: mnemonic.replace(/.$/, "v$&"), sources: [type, type, type], match: funnel, overwrites: true },
      ];
    }),
    ...ROUNDINGS.flatMap(([op, mode]) =>
      from([[op, ROUNDING]], (op, mnemonic) => [{
        ...plainRow(op, mnemonic, type, 1),
        immediate: mode,
        vexMnemonic: isFull(type) ? undefined : mnemonic.replace("rndscale", "round"),
      }])
    ),
    ...([["min", Condition.folt], ["max", Condition.fogt]] as const).flatMap(([name, wins]) =>
      from([[Op.select, `- - - - ${name}ps ${name}pd`]], (_, mnemonic) => [
        {
          mnemonic,
          sources: [type, type],
          match: (first, second) => select(setcc(wins, first, second), first, second),
          memory: "never",
        },
      ])
    ),
    ...from([[Op.fma, "- - - - ps pd"]], (_, suffix) => fusedRows(type, suffix.slice(1))),
    ...isFull(type) || has("avx512vl") ? logicRows(type, has) : [],
  ];
}

function logicRows(type: ValueType, has: Has): Row[] {
  const isFloat = type.kind === "float";
  const letter = type.bits === 32 ? "d" : "q";
  const byLanes = { isUnmaskable: type.bits < 32, memory: type.bits < 32 ? "whole" as const : undefined };
  const row = (op: Op, stem: string): Row => {
    const ofFloats = `v${stem}${type.bits === 32 ? "ps" : "pd"}`;
    const mnemonic = isFloat && has("avx512dq") ? ofFloats : `vp${stem}${letter}`;
    const vexMnemonic = isFull(type) ? undefined : isFloat ? ofFloats : `vp${stem}`;
    return { ...plainRow(op, mnemonic, type, 2), ...byLanes, vexMnemonic };
  };
  const ternary = { ...byLanes, mnemonic: `vpternlog${letter}`, sources: [type, type, type], overwrites: true };
  const table: Row = { ...ternary, match: (...terms) => tree(TERNARY, terms, k), immediate: k };
  if (isFloat) return [row(FLOAT_AND, "and"), row(FLOAT_OR, "or"), row(FLOAT_XOR, "xor"), table];
  return [
    row(Op.and, "and"),
    row(Op.or, "or"),
    row(Op.xor, "xor"),
    { ...row(Op.and, "andn"), match: (inverted, other) => and(not(inverted), other), commutes: false },
    { ...ternary, match: not, repeats: true, immediate: 0x0f },
    table,
  ];
}

const SIGNS = ["madd", "msub", "nmadd", "nmsub", "maddsub", "msubadd"];

/** The digits of a name say which sources are multiplied, and which is added. The first source is overwritten. */
function fusedRows(type: ValueType, suffix: string): Row[] {
  // A running sum is best overwritten. Otherwise a factor is, since the addend may well be wanted again.
  const isSum = all(equal(uses(x), 1), isFalse(oneOf(opOf(x), Op.result, Op.constant, Op.vectorConstant)));
  return SIGNS.flatMap((name, signs) => {
    const row = (digits: string, places: string, more?: Partial<Row>): Row => ({
      mnemonic: `vf${name}${digits}${suffix}`,
      sources: [type, type, type],
      overwrites: true,
      match(...terms: Term[]): Tree {
        const operands = [...places].map((place) => terms[Number(place) - 1]);
        return signs === 0 ? tree(Op.fma, operands) : tree(FUSED, operands, signs);
      },
      ...more,
    });
    return [
      row("231", "231", { when: isSum }),
      row("231", "321", { when: isSum }),
      row("213", "123", { commutes: true }),
      row("213", "213"),
      row("132", "132"),
      row("132", "312"),
      row("231", "231"),
    ];
  });
}
