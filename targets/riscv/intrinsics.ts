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
import { GENERAL } from "./registers.ts";

/** The bits that a narrow operand lacks do not reach those of the result that are kept. */
function instruction(name: string, needs: string, signature: string): IntrinsicRow {
  const isImmediate = signature.split(" ").slice(1).map((word) => word.includes("="));
  const specs = [def(GENERAL), ...isImmediate.map((is) => is ? immediate : use(GENERAL))];
  const chosen = form(`${name} ${specs.map((_, i) => `{${i}}`).join(", ")}`, specs);
  return row(`riscv.${name}`, needs, signature, (b, operands, type) => {
    const inputs = operands.map((operand, i) => isImmediate[i] ? numberOf(operand) : b.resize(operand, i64, Op.anyext));
    return b.resize(compute(b, chosen, i64, ...inputs), type);
  });
}

/** The whole product of two words fits a register, and these are its bits from `start` on. */
function upperProduct(name: string, needs: string, start: number): IntrinsicRow {
  const { build } = instruction("clmul", needs, "i64 i64 i64");
  return row(`riscv.${name}`, needs, "i32 i32 i32", (b, operands, type, ...rest) => {
    const product = build(b, operands.map((operand) => b.resize(operand, i64)), i64, ...rest) as Node;
    return b.resize(b.binary(Op.lshr, product, start), type);
  });
}

const each = (names: string, needs: string, signature: string): IntrinsicRow[] =>
  names.split(" ").map((name) => instruction(name, needs, signature));

export const ROWS: readonly IntrinsicRow[] = [
  ...["i32", "i64"].flatMap((type) => [
    instruction("orc.b", "zbb", `${type} ${type}`),
    instruction("brev8", "zbkb", `${type} ${type}`),
    instruction("clmul", "zbc|zbkc", `${type} ${type} ${type}`),
  ]),
  instruction("clmulh", "zbc|zbkc", "i64 i64 i64"),
  instruction("clmulr", "zbc", "i64 i64 i64"),
  upperProduct("clmulh", "zbc|zbkc", 32),
  upperProduct("clmulr", "zbc", 31),
  ...each("xperm4 xperm8", "zbkx", "i64 i64 i64"),
  ...each("aes64ds aes64dsm", "zknd", "i64 i64 i64"),
  ...each("aes64es aes64esm", "zkne", "i64 i64 i64"),
  instruction("aes64im", "zknd", "i64 i64"),
  instruction("aes64ks1i", "zknd|zkne", "i64 i64 i32=0..10"),
  instruction("aes64ks2", "zknd|zkne", "i64 i64 i64"),
  ...each("sha256sig0 sha256sig1 sha256sum0 sha256sum1", "zknh", "i32 i32"),
  ...each("sha512sig0 sha512sig1 sha512sum0 sha512sum1", "zknh", "i64 i64"),
  ...each("sm4ed sm4ks", "zksed", "i32 i32 i32 i32=0..3"),
  ...each("sm3p0 sm3p1", "zksh", "i32 i32"),
];
