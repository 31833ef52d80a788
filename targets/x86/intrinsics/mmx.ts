/**
 * MMX's intrinsics, which older front ends emit. They are done in the low halves of SSE's registers, so they leave the
 * x87 alone.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i16, i32, i64, none, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import { execute } from "../../kit/instruction.ts";
import { type Build, numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { v16i8, v2f64, v2i64, v4f32 } from "../vectors/types.ts";
import { addressed, featureIn, MEMORY, read } from "./shapes.ts";

const MMX = vector(1, i64);
const BINARY = "v1i64 v1i64 v1i64";
const LANES: Readonly<Record<string, string>> = { b: "v8i8", w: "v4i16", d: "v2i32", q: "v1i64" };

/** An SSE vector with these halves. A missing one is zero. */
function joined(b: DagBuilder, type: ValueType, low: Node, high?: Node): Node {
  const halves = [b.reinterpret(low, i64), high ? b.reinterpret(high, i64) : b.constant(i64, 0)];
  return b.reinterpret(b.node(Op.buildVector, v2i64, halves), type);
}

function lowHalf(b: DagBuilder, value: Node): Node {
  return b.reinterpret(b.node(Op.extractElement, i64, [b.reinterpret(value, v2i64), b.constant(i32, 0)]), MMX);
}

/** Does the work on lanes of the size that the letter names. */
function inLanes(name: string, signature: string, letter: string, build: Build): IntrinsicRow {
  const lanes = typeNamed(LANES[letter]);
  return row(`x86.${name}`, name.startsWith("ssse3") ? "ssse3" : "sse2", signature, (b, operands, type) => {
    const viewed = operands.map((operand) => operand.type === MMX ? b.reinterpret(operand, lanes) : operand);
    return b.reinterpret(build(b, viewed, lanes) as Node, type);
  });
}

/** For each name, its operation and the letters of its lanes. */
// deno-fmt-ignore
const ORDINARY: Readonly<Record<string, readonly [Op, string]>> = {
  padd: [Op.add, "bwdq"], psub: [Op.sub, "bwdq"], padds: [Op.saddSat, "bw"], psubs: [Op.ssubSat, "bw"],
  paddus: [Op.uaddSat, "bw"], psubus: [Op.usubSat, "bw"], pmull: [Op.mul, "w"], pmaxu: [Op.umax, "b"],
  pminu: [Op.umin, "b"], pmaxs: [Op.smax, "w"], pmins: [Op.smin, "w"],
};

function ordinary(): IntrinsicRow[] {
  return [
    ...Object.entries(ORDINARY).flatMap(([stem, [op, letters]]) =>
      [...letters].map((letter) => inLanes(`mmx.${stem}.${letter}`, BINARY, letter, (b, [x, y]) => b.binary(op, x, y)))
    ),
    ...Object.entries({ pand: Op.and, por: Op.or, pxor: Op.xor }).map(([stem, op]) =>
      inLanes(`mmx.${stem}`, BINARY, "q", (b, [x, y]) => b.binary(op, x, y))
    ),
    inLanes("mmx.pandn", BINARY, "q", (b, [x, y]) => b.binary(Op.and, b.binary(Op.xor, x, -1), y)),
    inLanes(
      "mmx.pmulu.dq",
      BINARY,
      "q",
      (b, [x, y]) => b.binary(Op.mul, b.binary(Op.and, x, 0xffffffff), b.binary(Op.and, y, 0xffffffff)),
    ),
    ...[..."bwd"].flatMap((letter) => [
      inLanes(`ssse3.pabs.${letter}`, "v1i64 v1i64", letter, (b, operands, type) => b.node(Op.abs, type, operands)),
      ...Object.entries({ pcmpeq: Condition.eq, pcmpgt: Condition.sgt }).map(([stem, condition]) =>
        inLanes(
          `mmx.${stem}.${letter}`,
          BINARY,
          letter,
          (b, operands, type) => b.resize(b.node(Op.setcc, withElement(type, i1), operands, condition), type, Op.sext),
        )
      ),
    ]),
  ];
}

function moves(): IntrinsicRow[] {
  const lane = (b: DagBuilder, index: Node): Node => b.constant(i32, numberOf(index) & 3);
  return [
    ...["bw", "wd", "dq"].flatMap((letters) =>
      ["l", "h"].map((half, upper) =>
        inLanes(
          `mmx.punpck${half}${letters}`,
          BINARY,
          letters[0],
          (b, [x, y], { lanes }) =>
            picking(b, x, y, listOf(lanes, (i) => upper * lanes / 2 + (i >> 1) + (i & 1) * lanes)),
        )
      )
    ),
    inLanes(
      "sse.pshuf.w",
      "v1i64 v1i64 i8=0..255",
      "w",
      (b, [x, order]) => picking(b, x, x, listOf(4, (i) => numberOf(order) >> 2 * i & 3)),
    ),
    inLanes(
      "mmx.pextr.w",
      "i32 v1i64 i32=0..3",
      "w",
      (b, [x, index]) => b.resize(b.node(Op.extractElement, i16, [x, lane(b, index)]), i32),
    ),
    inLanes(
      "mmx.pinsr.w",
      "v1i64 v1i64 i32 i32=0..3",
      "w",
      (b, [x, word, index], type) => b.node(Op.insertElement, type, [x, b.resize(word, i16), lane(b, index)]),
    ),
    row("x86.mmx.palignr.b", "ssse3", `${BINARY} i8=0..255`, (b, [high, low, count]) => {
      const order = listOf(16, (i) => Math.min(i + numberOf(count), 16));
      return lowHalf(b, picking(b, joined(b, v16i8, low, high), b.constant(v16i8, 0), order));
    }),
    row(
      "x86.mmx.movnt.dq",
      "sse2",
      "void ptr v1i64",
      (b, [pointer, value]) =>
        execute(b, form("movntiq {0}, {1}", [read(i64), MEMORY]), none, b.reinterpret(value, i64), addressed(pointer)),
    ),
  ];
}

/** Those that are SSE's own, given its rows. */
function borrowed(rows: readonly IntrinsicRow[]): IntrinsicRow[] {
  type Adapt = (b: DagBuilder, operands: readonly Node[], types: readonly ValueType[]) => Node[];
  const each: Adapt = (b, operands, types) =>
    operands.map((operand, i) => operand.type === MMX ? joined(b, types[i], operand) : operand);
  // These work across one register and then the next, so both operands go in the first.
  const together: Adapt = (b, [low, high], [type]) => Array(2).fill(joined(b, type, low, high));
  const lookUp: Adapt = (b, operands, types) => {
    const [table, indices] = each(b, operands, types);
    return [table, b.binary(Op.and, indices, 0x87)];
  };

  function from(name: string, original: string, signature: string, adapt = each): IntrinsicRow {
    const sse = rows.find((other) => other.name === `x86.${original}`)!;
    return row(`x86.${name}`, featureIn(original), signature, (b, operands, type, ...rest) => {
      const [result, ...types] = sse.signature.split(" ").map(typeNamed);
      const value = sse.build(b, adapt(b, operands, types), result, ...rest) as Node;
      return type === MMX ? lowHalf(b, value) : value;
    });
  }

  const words = (list: string): string[] => list.split(" ");
  return [
    ...words("pmulh.w pmulhu.w pmadd.wd pavg.b pavg.w psad.bw").map((name) =>
      from(`mmx.${name}`, `sse2.${name}`, BINARY)
    ),
    ...words("ll.w ll.d ll.q rl.w rl.d rl.q ra.w ra.d").flatMap((shift) => [
      from(`mmx.ps${shift}`, `sse2.ps${shift}`, BINARY),
      from(`mmx.ps${shift.replace(".", "i.")}`, `sse2.ps${shift.replace(".", "i.")}`, "v1i64 v1i64 i32"),
    ]),
    ...words("packsswb packssdw packuswb").map((name) => from(`mmx.${name}`, `sse2.${name}.128`, BINARY, together)),
    ...words("phadd.w phadd.sw phadd.d phsub.w phsub.sw phsub.d").map((name) =>
      from(`ssse3.${name}`, `ssse3.${name}.128`, BINARY, together)
    ),
    ...words("psign.b psign.w psign.d pmadd.ub.sw pmul.hr.sw").map((name) =>
      from(`ssse3.${name}`, `ssse3.${name}.128`, BINARY)
    ),
    from("ssse3.pshuf.b", "ssse3.pshuf.b.128", BINARY, lookUp),
    from("mmx.pmovmskb", "sse2.pmovmskb.128", "i32 v1i64"),
    ...words("cvt cvtt").flatMap((stem) => [
      from(`sse.${stem}pd2pi`, `sse2.${stem}pd2dq`, "v1i64 v2f64"),
      from(
        `sse.${stem}ps2pi`,
        `sse2.${stem}ps2dq`,
        "v1i64 v4f32",
        (b, [floats]) => [picking(b, floats, floats, [0, 1, 0, 1])],
      ),
    ]),
  ];
}

function conversions(): IntrinsicRow[] {
  const converted = (b: DagBuilder, integers: Node, { element }: ValueType): Node =>
    b.node(Op.sitofp, vector(2, element), [b.reinterpret(integers, vector(2, i32))]);
  return [
    row("x86.sse.cvtpi2pd", "sse2", "v2f64 v1i64", (b, [integers]) => converted(b, integers, v2f64)),
    row("x86.sse.cvtpi2ps", "sse2", "v4f32 v4f32 v1i64", (b, [kept, integers]) => {
      const low = converted(b, integers, v4f32);
      return picking(b, picking(b, low, low, [0, 1, -1, -1]), kept, [0, 1, 6, 7]);
    }),
  ];
}

/** SSE's instruction may fault on the eight bytes that follow, so each byte is stored alone. */
function maskedStore(): IntrinsicRow {
  return row("x86.mmx.maskmovq", "sse2", "void v1i64 v1i64 ptr", (b, [bytes, signs, pointer]) => {
    const store = form("testb {1:b}, {1:b}\njns 1f\nmovb {0:b}, {2}\n1:", [read(i64), read(i64), MEMORY], {
      writesFlags: true,
    });
    for (let i = 0; i < 8; i++) {
      const [byte, sign] = [bytes, signs].map((value) => b.binary(Op.lshr, b.reinterpret(value, i64), 8 * i));
      execute(b, store, none, byte, sign, addressed(b.binary(Op.add, pointer, i)));
    }
    return [];
  });
}

export function mmxRows(sse: readonly IntrinsicRow[]): IntrinsicRow[] {
  return [...ordinary(), ...moves(), ...borrowed(sse), ...conversions(), maskedStore()];
}
