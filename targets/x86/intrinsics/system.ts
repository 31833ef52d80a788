/**
 * The intrinsics that ask the processor for something, or tell it something: random numbers, counters and the caches.
 *
 * @module
 */

import { i16, i32, i64, none } from "../../../core/dag/value_type.ts";
import { Op } from "../../../core/dag/op.ts";
import { def, form } from "../../../core/machine/form.ts";
import { registerSet } from "../../../core/machine/register.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { execute } from "../../kit/instruction.ts";
import { row } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { GPR, RAX, RCX, RDX, YMM } from "../registers.ts";
import { WORDS } from "./scalar.ts";
import { addressed, MEMORY, read, written } from "./shapes.ts";

/** Gives the number, and whether there was one. */
function randomNumbers(): IntrinsicRow[] {
  return [["rdrand", "rdrnd"], ["rdseed", "rdseed"]].flatMap(([stem, needs]) =>
    ([[i16, "w"], [i32, "k"], [i64, "q"]] as const).map(([type, modifier]) =>
      row(`x86.${stem}.${type.bits}`, needs, `{${type.name},i32}`, (b, _, __, { pointer }) => {
        const template = `${stem} {0:${modifier}}\nsetb {1:b}\nmovzbl {1:b}, {1:k}`;
        const drawn = perform(b, form(template, [def(GPR), def(GPR)], { writesFlags: true }));
        return [b.resize(resultOf(b, drawn, pointer), type), resultOf(b, drawn, i32, 1)];
      })
    )
  );
}

function counters(): IntrinsicRow[] {
  const halves = [def(GPR, RAX), def(GPR, RDX)];
  return [
    row("x86.rdtscp", "", "{i64,i32}", (b) => {
      const counted = perform(b, form("rdtscp", [...halves, def(GPR, RCX)]));
      const time = b.binary(Op.or, resultOf(b, counted, i64), b.binary(Op.shl, resultOf(b, counted, i64, 1), 32));
      return [time, resultOf(b, counted, i32, 2)];
    }),
    row("x86.rdpid", "rdpid", "i32", (b) => execute(b, form("rdpid {0}", [def(GPR)]), i32)),
  ];
}

function segmentBases(): IntrinsicRow[] {
  return ["fs", "gs"].flatMap((segment) =>
    WORDS.flatMap(([type]) => [
      row(`x86.rd${segment}base.${type.bits}`, "fsgsbase", type.name, (b) =>
        execute(b, form(`rd${segment}base {0}`, [written(type)]), type)),
      row(`x86.wr${segment}base.${type.bits}`, "fsgsbase", `void ${type.name}`, (b, [base]) =>
        execute(b, form(`wr${segment}base {0}`, [read(type)]), none, base)),
    ])
  );
}

function caches(): IntrinsicRow[] {
  return [["sse2.clflush", "sse2"], ["clflushopt", "clflushopt"], ["clwb", "clwb"]].map(([name, needs]) =>
    row(
      `x86.${name}`,
      needs,
      "void ptr",
      (b, [pointer]) => execute(b, form(`${name.split(".").at(-1)} {0}`, [MEMORY]), none, addressed(pointer)),
    )
  );
}

function waiting(): IntrinsicRow[] {
  return [
    row(
      "x86.sse3.monitor",
      "sse3",
      "void ptr i32 i32",
      (b, operands) => perform(b, form("monitor", [read(i64, RAX), read(i32, RCX), read(i32, RDX)]), ...operands),
    ),
    row(
      "x86.sse3.mwait",
      "sse3",
      "void i32 i32",
      (b, operands) => perform(b, form("mwait", [read(i32, RCX), read(i32, RAX)]), ...operands),
    ),
  ];
}

function clearing(): IntrinsicRow[] {
  return [
    ...["vzeroall", "vzeroupper"].map((name) =>
      row(`x86.avx.${name}`, "avx", "void", (b) => perform(b, form(name, [], { clobbers: registerSet(YMM.registers) })))
    ),
    row("x86.mmx.emms", "", "void", (b) => perform(b, form("emms", []))),
  ];
}

export function systemRows(): IntrinsicRow[] {
  return [...randomNumbers(), ...counters(), ...segmentBases(), ...caches(), ...waiting(), ...clearing()];
}
