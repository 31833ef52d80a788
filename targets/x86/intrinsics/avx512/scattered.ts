/**
 * AVX-512's gathers and scatters. Each has two names: one takes its mask as booleans, and an older one as an integer.
 *
 * @module
 */

import { i1, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { def, type Form, form, type OperandSpec, tied, use } from "../../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { execute } from "../../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../../kit/intrinsic_rows.ts";
import { overwritten, read, WRITE_MASK, written } from "../../avx512/registers.ts";
import { GPR } from "../../registers.ts";
import { asMask, checkWidth, EVERY, needsOf } from "./instruction.ts";
import { signatureAt, spelled } from "./notation.ts";

const SCALE = "i32=1,2,4,8";

/** Both clear their mask as they go, and a gather faults if it would overwrite its indices. */
function formFor(mnemonic: string, data: ValueType, indices: ValueType, scale: number): Form {
  const sources = [use(GPR), read(indices)];
  if (mnemonic.includes("scatter")) {
    return form(`${mnemonic} {1}, ({3},{4},${scale}) {{{0}}`, [def(WRITE_MASK), read(data), tied(WRITE_MASK), sources]);
  }
  const results: OperandSpec[] = [{ ...written(data), kind: "earlyDef" }, def(WRITE_MASK)];
  const specs = [results, overwritten(data), tied(WRITE_MASK, 1), sources];
  return form(`${mnemonic} ({4},{5},${scale}), {0} {{{1}}`, specs);
}

const known = new Map<string, Form>();

function accessing(mnemonic: string, lanes: number): IntrinsicRow["build"] {
  const gathers = mnemonic.includes("gather");
  return (b, given, type, lowering) => {
    const [base, indices, data, chosen] = (gathers ? [1, 2, 0, 3] : [0, 2, 3, 1]).map((place) => given[place]);
    checkWidth(b, lowering, [indices.type, data.type]);
    const scale = numberOf(given[4]);
    const key = `${mnemonic} ${lanes} ${scale}`;
    if (!known.has(key)) known.set(key, formFor(mnemonic, data.type, indices.type, scale));
    const mask = asMask(b, chosen, lanes);
    // Starting from zero cuts the dependence on the register's old value.
    const value = gathers && !mask ? b.constant(type, 0) : data;
    return execute(b, known.get(key)!, type, value, mask ?? b.constant(vector(lanes, i1), -1), base, indices);
  };
}

/** The element, and its suffixes: in a mnemonic, in a name for 512 bits, and in the other names. */
const ELEMENTS = [["f32", "ps", "ps", "sf"], ["f64", "pd", "pd", "df"], ["i32", "d", "pi", "si"], [
  "i64",
  "q",
  "pq",
  "di",
]];

export function scatteredRows(): IntrinsicRow[] {
  return ELEMENTS.flatMap(([element, suffix, long, short]) =>
    ([["d", "siv", 32], ["q", "div", 64]] as const).flatMap(([letter, size, indexBits]) =>
      EVERY.flatMap((bits) => {
        const dataBits = typeNamed(element).bits;
        const notation = `${dataBits < indexBits ? "H" : "V"}${element} ${
          indexBits < dataBits ? "H" : "V"
        }i${indexBits}`;
        const signature = signatureAt(bits, `${notation} K M`);
        const [data, indices, booleans, integer] = spelled(signature).split(" ");
        return [["mask.", booleans], ["", integer]].flatMap(([start, mask]) =>
          [["gather", "3", `${data} ${data} ptr ${indices} ${mask}`], [
            "scatter",
            "",
            `void ptr ${mask} ${indices} ${data}`,
          ]]
            .map(([stem, digit, words]) => {
              const end = bits === 512 ? `.${letter}${long}.512` : `${digit}${size}${bits / dataBits}.${short}`;
              const build = accessing(`v${element[0] === "i" ? "p" : ""}${stem}${letter}${suffix}`, signature.lanes);
              return row(`x86.avx512.${start}${stem}${end}`, needsOf("f", bits), `${words} ${SCALE}`, build);
            })
        );
      })
    )
  );
}
