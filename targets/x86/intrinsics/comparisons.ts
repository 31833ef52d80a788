/**
 * The intrinsics that compare floats, test bits and search strings.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i32 } from "../../../core/dag/value_type.ts";
import { form, immediate } from "../../../core/machine/form.ts";
import { registerSet } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { RAX, RCX, RDX, XMM } from "../registers.ts";
import { v16i8 } from "../vectors/types.ts";
import { encodings, featureIn, hasAvx, instruction, read, testing, written, writtenEarly } from "./shapes.ts";

const SSE_PREDICATES = 8;

function masks(): IntrinsicRow[] {
  const names = {
    "sse.cmp.ps": "v4f32",
    "sse.cmp.ss": "v4f32",
    "sse2.cmp.pd": "v2f64",
    "sse2.cmp.sd": "v2f64",
    "avx.cmp.ps.256": "v8f32",
    "avx.cmp.pd.256": "v4f64",
  };
  return Object.entries(names).map(([name, type]): IntrinsicRow => {
    const suffix = name.split(".")[2];
    const signature = `${type} ${type} ${type} i8=0..31`;
    const any = instruction(name, featureIn(name), `cmp${suffix}`, signature, { takesRegisters: suffix[0] === "s" });
    return {
      ...any,
      build(b, operands, result, lowering, call) {
        if (numberOf(operands[2]) >= SSE_PREDICATES && !hasAvx(lowering)) {
          refuse(`Cannot compile "@llvm.x86.${name}" with this predicate without the feature "+avx"`, b.position);
        }
        return any.build(b, operands, result, lowering, call);
      },
    };
  });
}

/** What each means, and what reads it from the flags after comparing the first operand with the second. */
const RELATIONS = {
  eq: [Condition.foeq, "e"],
  lt: [Condition.folt, "a"],
  le: [Condition.fole, "ae"],
  gt: [Condition.fogt, "a"],
  ge: [Condition.foge, "ae"],
  neq: [Condition.fune, "ne"],
} as const;

/** The two differ only in whether a quiet NaN raises an exception, which only strict code may notice. */
function firstLanes(): IntrinsicRow[] {
  return [["sse", "ss", "v4f32"], ["sse2", "sd", "v2f64"]].flatMap(([set, suffix, word]) =>
    ["comi", "ucomi"].flatMap((stem) =>
      Object.entries(RELATIONS).map(([relation, [condition, code]]) => {
        const type = typeNamed(word);
        const strict = encodings((v) => {
          const compare = `${v}${stem}${suffix} ${relation[0] === "l" ? "{1}, {2}" : "{2}, {1}"}`;
          if (code[0] === "a") return testing(compare, code, [read(type), read(type)]);
          const unordered = `movl $${Number(code === "ne")}, {0}\n${compare}\njp 1f\nset${code} {0:b}\n1:`;
          return form(unordered, [writtenEarly(i32), read(type), read(type)], { writesFlags: true });
        });
        return row(
          `x86.${set}.${stem}${relation}.${suffix}`,
          set,
          `i32 ${word} ${word}`,
          (b, operands, _, lowering) => {
            if (lowering.function.signature.attributes.has("strictfp")) {
              return execute(b, strict(lowering), i32, ...operands);
            }
            const first = b.constant(lowering.pointer, 0);
            const lanes = operands.map((operand) => b.node(Op.extractElement, type.element, [operand, first]));
            return b.resize(b.node(Op.setcc, i1, lanes, condition), i32);
          },
        );
      })
    )
  );
}

function bitTests(): IntrinsicRow[] {
  const tests = [
    ["sse41.ptest*", "ptest", "v2i64"],
    ["avx.ptest*.256", "ptest", "v4i64"],
    ["avx.vtest*.ps", "testps", "v4f32"],
    ["avx.vtest*.pd", "testpd", "v2f64"],
    ["avx.vtest*.ps.256", "testps", "v8f32"],
    ["avx.vtest*.pd.256", "testpd", "v4f64"],
  ];
  return tests.flatMap(([name, mnemonic, word]) =>
    Object.entries({ z: "e", c: "b", nzc: "a" }).map(([flags, code]) => {
      const source = read(typeNamed(word));
      const test = encodings((v) => testing(`${v}${mnemonic} {2}, {1}`, code, [source, source]));
      return row(
        `x86.${name.replace("*", flags)}`,
        featureIn(name),
        `i32 ${word} ${word}`,
        (b, operands, _, lowering) => b.node(Op.assertZext, i32, [compute(b, test(lowering), i32, ...operands)], 1),
      );
    })
  );
}

/** With `e` the strings' lengths are in eax and edx, and with `i` a zero ends each. */
function stringSearches(kind: "e" | "i"): IntrinsicRow[] {
  const string = read(v16i8);
  const sources = kind === "e"
    ? [string, read(i32, RAX), string, read(i32, RDX), immediate]
    : [string, string, immediate];
  const operands = kind === "e" ? "v16i8 i32 v16i8 i32 i8=0..127" : "v16i8 v16i8 i8=0..127";
  const search = (v: string, gives: string): string =>
    `${v}pcmp${kind}str${gives} {${sources.length}}, {${kind === "e" ? 3 : 2}}, {1}`;
  const flag = (code: string) => (v: string) =>
    form(`${search(v, "i")}\nset${code} {0:b}\nmovzbl {0:b}, {0}`, [written(i32), ...sources], {
      writesFlags: true,
      clobbers: registerSet([RCX]),
    });
  const forms = {
    i: (v: string) => form(search(v, "i"), [written(i32, RCX), ...sources], { writesFlags: true }),
    m: (v: string) => form(search(v, "m"), [written(v16i8, XMM.registers[0]), ...sources], { writesFlags: true }),
    ia: flag("a"),
    ic: flag("b"),
    io: flag("o"),
    is: flag("s"),
    iz: flag("e"),
  };
  return Object.entries(forms).map(([suffix, make]) => {
    const chosen = encodings(make);
    const signature = `${suffix === "m" ? "v16i8" : "i32"} ${operands}`;
    return row(
      `x86.sse42.pcmp${kind}str${suffix}128`,
      "sse4.2",
      signature,
      (b, given, type, lowering) => compute(b, chosen(lowering), type, ...given.slice(0, -1), numberOf(given.at(-1)!)),
    );
  });
}

export function comparisonRows(): IntrinsicRow[] {
  return [...masks(), ...firstLanes(), ...bitTests(), ...stringSearches("e"), ...stringSearches("i")];
}
