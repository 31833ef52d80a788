/** Calls between our code and llc's by the conventions besides C's. `SEED` and `RUNS` choose other signatures. */

import { crossCall, type Setting } from "../support/cross_calls.ts";
import { crowdedSignature, type Palette, signatureBy } from "../support/signatures.ts";
import { machineFor, toolTest } from "../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 1);

const FLOATS = ["half", "float", "float", "double", "double", "fp128"];
const USUAL: Palette = { pointerBits: 64, floats: FLOATS, conventions: [], namesChangeNothing: false };
const WITH_X87: Palette = { ...USUAL, floats: [...FLOATS, "x86_fp80"], allows: (type) => !/x x86_fp80/.test(type) };
const KEYWORDS = ["inreg", "nest", "swiftself", "swiftasync"];

const SHARED = "tailcc swiftcc swifttailcc preserve_mostcc preserve_allcc cxx_fast_tlscc";
const X86 = `${SHARED} preserve_nonecc win64cc`;

/** With the conventions to try. */
const SETTINGS: Record<string, [Setting, string]> = {
  "x86-64": [{ machine: "x86_64", palette: WITH_X87, tailCallOpt: true }, `${X86} fastcc x86_64_sysvcc x86_stdcallcc`],
  "x86-64 with AVX2": [{ machine: "x86_64", palette: WITH_X87, cpu: "x86-64-v3" }, "preserve_allcc win64cc"],
  "AArch64": [
    { machine: "aarch64", palette: USUAL, tailCallOpt: true },
    `${SHARED} fastcc preserve_nonecc aarch64_vector_pcs`,
  ],
  "Apple's arm64": [
    { machine: "aarch64", palette: USUAL, triple: "arm64-apple-macosx-elf" },
    "swifttailcc cxx_fast_tlscc",
  ],
  "ARM": [
    { machine: "arm", palette: { ...USUAL, pointerBits: 32 }, features: "+v7,+vfp3d16", tailCallOpt: true },
    `${SHARED} fastcc arm_apcscc`,
  ],
  "RISC-V": [{ machine: "riscv64", palette: USUAL, features: "+m,+a,+f,+d,+c" }, "ccc fastcc preserve_mostcc"],
  "SystemZ": [
    { machine: "s390x", palette: { ...USUAL, allows: (type) => !/va_arg i128/.test(type) } },
    "swiftcc preserve_nonecc",
  ],
};

for (const [name, [setting, list]] of Object.entries(SETTINGS)) {
  const tools = ["llc-22", ...machineFor(setting.machine).programs];
  toolTest(`we and llc call each other by every convention (${name})`, tools, () => {
    const conventions = Deno.env.get("CONVENTIONS")?.split(" ") ?? list.split(" ");
    const random = conventions.flatMap((convention, k) =>
      Array.from(
        { length: RUNS },
        (_, i) => signatureBy(convention, KEYWORDS, SEED * 100_000 + 1000 * k + i, setting.palette),
      )
    );
    return crossCall({ ...setting, crashesLlc: SEED * RUNS > 1 }, conventions.map(crowdedSignature), random);
  });
}
