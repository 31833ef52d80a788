import { type Sampler, SMALL } from "../../support/encodings/sampler.ts";
import arm from "./sampler.ts";

/** NEON's forms are the same in both instruction sets, so a processor without it will do. */
export default {
  ...arm,
  triple: "thumbv7a-linux-gnueabihf",
  processor: { cpu: "cortex-a15" },
  mcFlags: ["-mcpu=cortex-a15", "-mattr=+neon"],
  objdumpFlags: ["--triple=thumbv7a", "--mcpu=cortex-a15", "--mattr=+neon"],
  leastForms: 200,
  immediate: (slot) => arm.immediate(slot) ?? slot.pick([...SMALL, 4095n, 0x5000n, 0xab00ab00n, 0xffffff00n]),
  // These mean nothing apart from their IT blocks or their pools. `objects_test.ts` has whole functions with them.
  includes: (text) =>
    /^it\w* .*\n/m.test(text) || !/^\.p2align 2$/.test(text) && !/^(it|\{\d\}:|(?!b)\w+(\{|(eq|hi|vs) ))/m.test(text),
} satisfies Sampler;
