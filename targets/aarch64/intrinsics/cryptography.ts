/**
 * The intrinsics for ciphers, hashes and checksums.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { numberOf } from "../../kit/intrinsic_rows.ts";
import { hold, operate, type Source, sourceFor, spellingOf } from "./instruction.ts";
import { repeatedLane } from "./origins.ts";
import { family, instructions, laneSource, type Manner, over } from "./shapes.ts";

const group = "crypto.";

/** So many operands of the result's type. */
function uniform(type: string, operands: number): string[] {
  return over(type, `T${" T".repeat(operands)}`);
}

function ciphersAndHashes(): IntrinsicRow[] {
  const pure = (feature: string): Manner => ({ feature, group });
  const updating = (feature: string): Manner => ({ feature, group, accumulates: true });
  // The state is named as a whole, and the message as lanes.
  const spell = (type: ValueType, position: number): string => position < 2 && type.lanes ? "q" : spellingOf(type);
  const bitwise = {
    ...pure("sha3"),
    mnemonic: (name: string): string => name.slice(0, -1),
    spell: (): string => "16b",
  };
  return [
    ...instructions("aese aesd", uniform("v16i8", 2), updating("aes")),
    ...instructions("aesmc aesimc", uniform("v16i8", 1), pure("aes")),
    ...instructions("sha1c sha1m sha1p", ["v4i32 v4i32 i32 v4i32"], { ...updating("sha2"), spell }),
    ...instructions("sha1h", ["i32 i32"], pure("sha2")),
    ...instructions("sha1su0 sha256su1", uniform("v4i32", 3), updating("sha2")),
    ...instructions("sha1su1 sha256su0", uniform("v4i32", 2), updating("sha2")),
    ...instructions("sha256h sha256h2", uniform("v4i32", 3), { ...updating("sha2"), spell }),
    ...instructions("sha512h sha512h2", uniform("v2i64", 3), { ...updating("sha3"), spell }),
    ...instructions("sha512su0", uniform("v2i64", 2), updating("sha3")),
    ...instructions("sha512su1", uniform("v2i64", 3), updating("sha3")),
    ...instructions("rax1", uniform("v2i64", 2), pure("sha3")),
    ...instructions("xar", ["v2i64 v2i64 v2i64 i64=0..63"], pure("sha3")),
    ...instructions("eor3% bcax%", uniform("v16i8 v8i16 v4i32 v2i64", 3), bitwise),
    ...instructions("sm3partw1 sm3partw2", uniform("v4i32", 3), updating("sm4")),
    ...instructions("sm3ss1", uniform("v4i32", 3), pure("sm4")),
    ...instructions("sm4e", uniform("v4i32", 2), updating("sm4")),
    ...instructions("sm4ekey", uniform("v4i32", 2), pure("sm4")),
    ...family("sm3tt1a sm3tt1b sm3tt2a sm3tt2b", ["v4i32 v4i32 v4i32 v4i32 i64=0..3"], sm3Round, pure("sm4")),
  ];
}

function sm3Round(mnemonic: string, feature: string): IntrinsicRow["build"] {
  return (b, [accumulator, state, source, lane], type) => {
    const sources = [sourceFor(b, state), laneSource(b, { source, index: numberOf(lane) }, "s", 4)];
    return operate(b, { mnemonic, spelling: "4s", accumulator, sources, feature }, type);
  };
}

/** The factors are mostly lanes of vectors, which need not leave their registers. */
function carrylessProduct(_: string, feature: string): IntrinsicRow["build"] {
  return (b, operands, type) => {
    const lanes = operands.map((each) => repeatedLane(each, 8));
    const isUpper = lanes.every((lane) => lane?.index === 1);
    const sources = operands.map((each, i): Source => {
      const lane = lanes[i];
      const isInPlace = lane && totalBits(lane.source.type) === 128 && (isUpper || lane.index === 0);
      return { held: hold(b, isInPlace ? lane.source : each), spelling: isUpper ? "2d" : "1d" };
    });
    return operate(b, { mnemonic: isUpper ? "pmull2" : "pmull", spelling: "1q", sources, feature }, type);
  };
}

function checksum(mnemonic: string, feature: string): IntrinsicRow["build"] {
  const general = (held: Node): Source => ({ held, spelling: held.type.bits === 64 ? "x" : "w" });
  return (b, operands, type) => operate(b, { mnemonic, spelling: "w", sources: operands.map(general), feature }, type);
}

export function cryptographyRows(): IntrinsicRow[] {
  const crc = { feature: "crc", group: "" };
  return [
    ...ciphersAndHashes(),
    ...family("pmull64", ["v16i8 i64 i64"], carrylessProduct, { feature: "aes" }),
    ...family("crc32b crc32h crc32w crc32cb crc32ch crc32cw", ["i32 i32 i32"], checksum, crc),
    ...family("crc32x crc32cx", ["i32 i32 i64"], checksum, crc),
  ];
}
