import * as v from "../../../../core/meaning/bits.ts";
import { AVX512_REGISTERS, GPR, XMM, YMM } from "../../../../targets/x86/registers.ts";
import { withAvx512, X86_64 } from "../../../prove/machines/x86_64.ts";
import { AVX512_TOOLS, IS_NATIVE, runWithAvx512 } from "../../../support/bochs/bochs.ts";
import { assertMeaningsAreReal } from "../../../support/meanings/real_instructions.ts";
import { toolTest } from "../../../support/toolchain.ts";
import { rigFor } from "../meanings_rig.ts";

const needsAvx512 = ({ form }) => form.operands.some((spec) => spec.class && ![GPR, XMM, YMM].includes(spec.class));

/** There are thousands of forms. Unless `RUNS` is set, each mnemonic has one without a mask and one with. */
function choose(forms, dice) {
  const own = forms.filter(needsAvx512);
  if (Deno.env.get("RUNS")) return own;
  const kindOf = ({ form: { template: { lines: [line] } } }) => `${line.mnemonic} ${line.operands.at(-1).length > 1}`;
  return [...Map.groupBy(own, kindOf).values()].map((alike) => dice.pick(alike));
}

/** For a count of exactly 64, Bochs 2.7's `vpsravq` does not shift at all. */
function errs({ template }, registers, memory) {
  if (IS_NATIVE || template.lines[0].mnemonic !== "vpsravq") return false;
  const words = [...registers, ...memory ? [memory] : []].flatMap((each) => v.lanesOf(each, 64)).map(v.unsignedValue);
  return words.includes(64n);
}

const rig = {
  ...rigFor([...XMM.registers, ...AVX512_REGISTERS], "g"),
  run: runWithAvx512,
  mostCases: 2500,
  choose,
  errs,
};

toolTest(
  "AVX-512's instructions do what their meanings say",
  [...AVX512_TOOLS, "llvm-mc-22"],
  () => assertMeaningsAreReal({ ...X86_64, targets: withAvx512, rig }),
);
