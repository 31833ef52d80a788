import type { Sampler } from "../../support/encodings/sampler.ts";
import little from "./sampler.ts";

export default { ...little, triple: "bpfeb" } satisfies Sampler;
