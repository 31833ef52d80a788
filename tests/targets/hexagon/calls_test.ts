/** Calls between our code and llc's, with random signatures. `SEED` and `RUNS` change them, and `RUNS` adds bare ELF. */

import { crossCallOn } from "../../support/boards/calls.ts";
import { type Palette, randomSignature } from "../../support/signatures.ts";
import { toolTest } from "../../support/toolchain.ts";
import { BARE, hexagonBoard, MUSL, TOOLS } from "./board.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 8);

const PALETTE: Palette = {
  pointerBits: 32,
  floats: ["float", "double", "half"],
  conventions: ["fastcc"],
  namesChangeNothing: false,
  allows: (type) => !/ x i1>/.test(type),
};

const leaf = (text, bytes = 8) => ({ shape: { text, bytes } });
const copy = (bytes) => ({ ...leaf(`[${bytes} x i8]`, bytes), copyAlign: 1 });

/** A pair skips a register for good, copies are packed, a lone half travels as an integer, and narrow lanes are widened. */
const PACKED = [
  leaf("i32"),
  leaf("<2 x i32>"),
  leaf("i32"),
  leaf("i64"),
  leaf("i32"),
  copy(9),
  copy(1),
  leaf("<1 x half>"),
  leaf("<4 x i4>"),
];

// The two differ only in their varargs, and the C programs call with those of bare ELF.
for (const triple of Deno.env.has("RUNS") ? [MUSL, BARE] : [MUSL]) {
  toolTest(`random signatures agree with llc's (${triple})`, [...TOOLS, "llc-22"], () => {
    const random = Array.from({ length: RUNS }, (_, i) => randomSignature(SEED * 10_000 + i, PALETTE));
    const packed = { ...random[0], convention: "ccc", parameters: PACKED, named: undefined, usesVaArg: false };
    return crossCallOn(hexagonBoard({ triple, relocationModel: "static" }), PALETTE, [packed, ...random]);
  });
}
