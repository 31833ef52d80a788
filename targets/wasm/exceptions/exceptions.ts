/**
 * The exception-handling proposal, with `try_table` and `exnref`.
 *
 * `funclets.ts` rewrites the IR into invokes and landing pads, with calls to the operations in `operations.ts`. The DAG
 * treats those as on any target. After scheduling, `handlers.ts` gives each invoke its `try_table`.
 *
 * @module
 */

import type { Target } from "../../../core/target/target.ts";
import { perform } from "../../kit/legal.ts";
import { RECLAIM_STACK } from "../instructions.ts";
import { lowerFunclets } from "./funclets.ts";
import { lowerOperation, THROW_INTRINSIC } from "./operations.ts";

export { addHandlers, isolateInvokes, joinTries } from "./handlers.ts";

export function withExceptions(target: Target): Target {
  const { abi, intrinsics } = target;
  return {
    ...target,
    lowerFunclets,
    abi: {
      ...abi,
      lowerCall: (b, site, lowering) => lowerOperation(b, site) ?? abi.lowerCall(b, site, lowering),
      lowerLandingPad: (b) => (perform(b, RECLAIM_STACK), []),
    },
    intrinsics: new Map([...intrinsics!, ["llvm.wasm.throw", THROW_INTRINSIC]]),
  };
}
