/**
 * AVX-512's gathers and scatters. Each has two names: one takes its mask as booleans, and an older one as an integer.
 *
 * @module
 */

import { none, type ValueType } from "../../../../core/dag/value_type.ts";
import { earlyDef, type Form, form, type OperandSpec, use } from "../../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { execute } from "../../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../../kit/intrinsic_rows.ts";
import { MASK, read, WRITE_MASK, written } from "../../avx512/registers.ts";
import { GPR } from "../../registers.ts";
import { asMask, checkWidth, EVERY, needsOf } from "./instruction.ts";
import { signatureAt, spelled } from "./notation.ts";

const SCALE = "i32=1,2,4,8";

interface Access {
  readonly mnemonic: string;
  readonly data: ValueType;
  readonly indices: ValueType;
  readonly scale: number;
  readonly isMasked: boolean;
}

/** Both clear their mask, and a gather faults if its result is in its indices' register. So they work on copies. */
function formFor({ mnemonic, data, indices, scale, isMasked }: Access): Form {
  const gathers = mnemonic.includes("gather");
  const results: OperandSpec[] = gathers ? [{ ...written(data), kind: "earlyDef" }] : [];
  const [copy, base, index, value, mask] = [0, 1, 2, 3, 4].map((place) => `{${results.length + place}}`);
  const sources = [use(GPR), read(indices), read(data), ...isMasked ? [use(MASK)] : []];
  const address = `(${base},${index},${scale})`;
  const lines = [
    isMasked ? `kmovw ${mask}, ${copy}` : `kxnorw ${copy}, ${copy}, ${copy}`,
    ...gathers ? [`vmovaps ${value}, {0}`] : [],
    `${mnemonic} ${gathers ? `${address}, {0}` : `${value}, ${address}`} {{${copy}}`,
  ];
  return form(lines.join("\n"), [...results, earlyDef(WRITE_MASK), ...sources]);
}

const known = new Map<string, Form>();

function accessing(mnemonic: string, lanes: number): IntrinsicRow["build"] {
  const gathers = mnemonic.includes("gather");
  return (b, given, type, lowering) => {
    const [base, indices, data, chosen] = (gathers ? [1, 2, 0, 3] : [0, 2, 3, 1]).map((place) => given[place]);
    checkWidth(b, lowering, [indices.type, data.type]);
    const mask = asMask(b, chosen, lanes);
    const choices = { scale: numberOf(given[4]), isMasked: !!mask };
    const key = `${mnemonic} ${lanes} ${Object.values(choices)}`;
    if (!known.has(key)) known.set(key, formFor({ mnemonic, data: data.type, indices: indices.type, ...choices }));
    return execute(b, known.get(key)!, gathers ? type : none, base, indices, data, ...mask ? [mask] : []);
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
