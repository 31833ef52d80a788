/**
 * NEON's loads and stores. Those of whole vectors are ordinary accesses. The last operand of most is an alignment.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { numberOf } from "../../kit/intrinsic_rows.ts";
import { listOf } from "../../kit/pieces.ts";
import { loadStructures, storeStructures } from "../neon/structures.ts";
import { isQuad } from "../neon/views.ts";
import { NARROW_FLOAT_VECTORS, VECTORS } from "../vector_types.ts";
import { type Build, neonRow, type Word } from "./vocabulary.ts";

const ALIGNMENT = `i32=0..${2 ** 30}`;
const ANYWHERE = plainAccess(1);

function aligned(operand: Node): ReturnType<typeof plainAccess> {
  const bytes = numberOf(operand);
  return plainAccess(bytes & -bytes || 1);
}

function storing(name: string, words: readonly Word[], store: (...given: Parameters<Build>) => unknown): IntrinsicRow {
  return neonRow(name, ["void ptr", ...words], (...given) => {
    store(...given);
    return [];
  });
}

function several(type: ValueType, count: number): IntrinsicRow[] {
  const members = listOf(count, () => type.name);
  const result = `{${members}}`;
  const step = storeBytes(type);
  const lane = `i32=0..${type.lanes - 1}`;
  const hasStructures = type.bits < 64 || !isQuad(type);
  const hasLanes = type.bits < 64 && type.lanes < 16;
  return [
    neonRow(
      `vld1x${count}`,
      [result, "ptr"],
      (b, [address], held) => listOf(count, (i) => b.load(held, b.offset(address, i * step), ANYWHERE)),
    ),
    storing(
      `vst1x${count}`,
      members,
      (b, [address, ...values]) => values.forEach((value, i) => b.store(value, b.offset(address, i * step), ANYWHERE)),
    ),
    ...!hasStructures ? [] : [
      neonRow(
        `vld${count}`,
        [result, "ptr", ALIGNMENT],
        (b, [address], held) => loadStructures(b, address, held, count, {}),
      ),
      neonRow(
        `vld${count}dup`,
        [result, "ptr", ALIGNMENT],
        (b, [address], held) => loadStructures(b, address, held, count, { lanes: "every" }),
      ),
      storing(
        `vst${count}`,
        [...members, ALIGNMENT],
        (b, [address, ...rest]) => storeStructures(b, address, rest.slice(0, count)),
      ),
    ],
    ...!hasLanes ? [] : [
      neonRow(
        `vld${count}lane`,
        [result, "ptr", ...members, lane, ALIGNMENT],
        (b, [address, ...rest], held) =>
          loadStructures(b, address, held, count, { lanes: numberOf(rest[count]), old: rest.slice(0, count) }),
      ),
      storing(
        `vst${count}lane`,
        [...members, lane, ALIGNMENT],
        (b, [address, ...rest]) => storeStructures(b, address, rest.slice(0, count), numberOf(rest[count])),
      ),
    ],
  ];
}

export function memoryRows(): IntrinsicRow[] {
  const all = [
    ...VECTORS.filter(({ kind, bits }) => kind === "integer" || bits === 32),
    ...Object.values(NARROW_FLOAT_VECTORS).flat(),
  ];
  return all.flatMap((type) => [
    neonRow("vld1", [type, "ptr", ALIGNMENT], (b, [address, align], held) => b.load(held, address, aligned(align))),
    storing("vst1", [type, ALIGNMENT], (b, [address, value, align]) => b.store(value, address, aligned(align))),
    ...[2, 3, 4].flatMap((count) => several(type, count)),
  ]);
}
