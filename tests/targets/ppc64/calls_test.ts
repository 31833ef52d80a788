/** Calls between our code and llc's, in both directions. `SEED` and `RUNS` choose other signatures. */

import { crossCall } from "../../support/cross_calls.ts";
import { copiesOfVectors, type Palette, randomSignature } from "../../support/signatures.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 4);

const PALETTE: Palette = {
  pointerBits: 64,
  floats: ["half", "float", "float", "double", "double", "fp128"],
  conventions: ["fastcc"],
  namesChangeNothing: true,
};

toolTest("random signatures are called to and from llc's code", ["llc-22", ...machineFor("ppc64le").programs], () => {
  const signatures = Array.from({ length: RUNS }, (_, i) => randomSignature(1000 * SEED + i, PALETTE));
  return crossCall({ machine: "ppc64le", palette: PALETTE, crashesLlc: true }, copiesOfVectors(), signatures);
});
