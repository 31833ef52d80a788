/**
 * The scalar intrinsics, for bit manipulation and cryptography. Each is one instruction on whole registers.
 *
 * @module
 */

import {
  compute,
  def,
  form,
  i64,
  immediate,
  type IntrinsicRow,
  type Node,
  numberOf,
  Op,
  row,
  use,
} from "../kit/mod.ts";
import { RV32, RV64, type Word } from "./registers.ts";

/** The bits that a narrow operand lacks do not reach those of the result that are kept. */
function instruction({ general, type: whole }: Word, name: string, needs: string, signature: string): IntrinsicRow {
  const isImmediate = signature.split(" ").slice(1).map((word) => word.includes("="));
  const specs = [def(general), ...isImmediate.map((is) => is ? immediate : use(general))];
  const chosen = form(`${name} ${specs.map((_, i) => `{${i}}`).join(", ")}`, specs);
  return row(`riscv.${name}`, needs, signature, (b, operands, type) => {
    const inputs = operands.map((operand, i) =>
      isImmediate[i] ? numberOf(operand) : b.resize(operand, whole, Op.anyext)
    );
    return b.resize(compute(b, chosen, whole, ...inputs), type);
  });
}

/** The whole product of two words fits a register, and these are its bits from `start` on. */
function upperProduct(name: string, needs: string, start: number): IntrinsicRow {
  const { build } = instruction(RV64, "clmul", needs, "i64 i64 i64");
  return row(`riscv.${name}`, needs, "i32 i32 i32", (b, operands, type, ...rest) => {
    const product = build(b, operands.map((operand) => b.resize(operand, i64)), i64, ...rest) as Node;
    return b.resize(b.binary(Op.lshr, product, start), type);
  });
}

function rowsOf(
  word: Word,
  rows: readonly (readonly [names: string, needs: string, signature: string])[],
): IntrinsicRow[] {
  return rows.flatMap(([names, needs, signature]) =>
    names.split(" ").map((name) => instruction(word, name, needs, signature))
  );
}

const ON_32_BITS = [
  ["orc.b", "zbb", "i32 i32"],
  ["brev8", "zbkb", "i32 i32"],
  ["clmul", "zbc|zbkc", "i32 i32 i32"],
  ["sha256sig0 sha256sig1 sha256sum0 sha256sum1", "zknh", "i32 i32"],
  ["sm4ed sm4ks", "zksed", "i32 i32 i32 i32=0..3"],
  ["sm3p0 sm3p1", "zksh", "i32 i32"],
] as const;

export const RV32_ROWS: readonly IntrinsicRow[] = rowsOf(RV32, [
  ...ON_32_BITS,
  ["clmulh", "zbc|zbkc", "i32 i32 i32"],
  ["clmulr", "zbc", "i32 i32 i32"],
  ["zip unzip", "zbkb", "i32 i32"],
  ["xperm4 xperm8", "zbkx", "i32 i32 i32"],
  ["aes32dsi aes32dsmi", "zknd", "i32 i32 i32 i32=0..3"],
  ["aes32esi aes32esmi", "zkne", "i32 i32 i32 i32=0..3"],
  ["sha512sig0h sha512sig0l sha512sig1h sha512sig1l sha512sum0r sha512sum1r", "zknh", "i32 i32 i32"],
]);

export const RV64_ROWS: readonly IntrinsicRow[] = [
  upperProduct("clmulh", "zbc|zbkc", 32),
  upperProduct("clmulr", "zbc", 31),
  ...rowsOf(RV64, [
    ...ON_32_BITS,
    ["orc.b", "zbb", "i64 i64"],
    ["brev8", "zbkb", "i64 i64"],
    ["clmul clmulh", "zbc|zbkc", "i64 i64 i64"],
    ["clmulr", "zbc", "i64 i64 i64"],
    ["xperm4 xperm8", "zbkx", "i64 i64 i64"],
    ["aes64ds aes64dsm", "zknd", "i64 i64 i64"],
    ["aes64es aes64esm", "zkne", "i64 i64 i64"],
    ["aes64im", "zknd", "i64 i64"],
    ["aes64ks1i", "zknd|zkne", "i64 i64 i32=0..10"],
    ["aes64ks2", "zknd|zkne", "i64 i64 i64"],
    ["sha512sig0 sha512sig1 sha512sum0 sha512sum1", "zknh", "i64 i64"],
  ]),
];
