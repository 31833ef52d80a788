import { compile } from "../../../mod.ts";
import { assert } from "../../deps.ts";

/** The refusal must name a place in the input. */
export function assertRefused(ir: string, message: RegExp) {
  const result = compile(ir, { triple: "nvptx64-nvidia-cuda", cpu: "sm_80" });
  assert(result._tag === "Left", `compiled: ${ir}`);
  assert.match(result.left.message, message);
  assert(result.left.line);
}
