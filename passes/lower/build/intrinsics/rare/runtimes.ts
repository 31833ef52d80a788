/**
 * Intrinsics that stand for calls to AddressSanitizer's runtime, or to Objective-C's.
 *
 * `llc` gives each register a small function of its own that checks an access. We call the runtime's function for that
 * size of access, which makes the same check and the same report.
 *
 * @module
 */

import type { Node } from "../../../../../core/dag/dag.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { callNamed } from "../../../../../core/target/runtime_call.ts";
import type { Values } from "../../values.ts";
import { argument, argumentsOf, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

/** The fields of the number that describes an access. */
const SIZE_AT = 1;
const SIZE_MASK = 15;
const IS_WRITE = 32;

/** By signature. `llvm.objc.sync.enter` is `objc_sync_enter`. */
const OBJECTIVE_C: Readonly<Record<string, string>> = {
  "ptr": "autoreleasePoolPush",
  "ptr ptr": `autorelease autoreleaseReturnValue claimAutoreleasedReturnValue loadWeak loadWeakRetained retain
    retain.autorelease retainAutorelease retainAutoreleaseReturnValue retainAutoreleasedReturnValue retainBlock
    retainedObject unretainedObject unretainedPointer unsafeClaimAutoreleasedReturnValue`,
  "ptr ptr ptr": "initWeak storeWeak",
  "i32 ptr": "sync.enter sync.exit",
  "void ptr": "autoreleasePoolPop destroyWeak release",
  "void ptr ptr": "copyWeak moveWeak storeStrong",
};

export function runtimeIntrinsics(): IntrinsicTable {
  const objectiveC = Object.entries(OBJECTIVE_C).flatMap(([signature, names]) =>
    names.split(/\s+/).map((name) => [`objc.${name}`, calling(signature, `objc_${name.replace(".", "_")}`)])
  );
  return {
    ...Object.fromEntries(objectiveC),
    "objc.clang.arc.use": ["void ...", () => NOTHING],
    "objc.clang.arc.noop.use": ["void ...", () => NOTHING],
    "asan.check.memaccess": ["void ptr i32", checkAccess],
  };
}

function calling(signature: string, name: string): Intrinsic {
  return [signature, (values, call, type) => {
    return callNamed(values.b, values.lowering, name, argumentsOf(values, call), type.kind === "none" ? [] : [type]);
  }];
}

function checkAccess(values: Values, call: Call): readonly Node[] {
  const access = immediate(call, 1);
  const name = `__asan_${access & IS_WRITE ? "store" : "load"}${2 ** (access >> SIZE_AT & SIZE_MASK)}`;
  return callNamed(values.b, values.lowering, name, [argument(values, call, 0)], []);
}
