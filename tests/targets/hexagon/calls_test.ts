/** Calls between our code and llc's, with random signatures. `SEED` and `RUNS` change them. */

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

for (const [place, triple] of [BARE, MUSL].entries()) {
  toolTest(`random signatures agree with llc's (${triple})`, [...TOOLS, "llc-22"], () => {
    const signatures = Array.from(
      { length: RUNS },
      (_, i) => randomSignature((2 * SEED + place) * 10_000 + i, PALETTE),
    );
    return crossCallOn(hexagonBoard({ triple, relocationModel: "static" }), PALETTE, signatures);
  });
}
