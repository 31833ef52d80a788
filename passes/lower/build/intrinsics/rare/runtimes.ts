/**
 * Intrinsics that stand for calls to a sanitizer's runtime, or to Objective-C's.
 *
 * `llc` gives each register a small function of its own that checks an access. We call the runtime's function for that
 * size of access, which makes the same check and the same report.
 *
 * @module
 */

import type { Node } from "../../../../../core/dag/dag.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { callNamed } from "../../../../../core/target/runtime_call.ts";
import { argument, argumentsOf, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

/** The fields of the number that describes an access. AddressSanitizer's has one more bit below them. */
const SIZE_MASK = 15;
const IS_WRITE = 16;
const RECOVERS = 32;
const KNOWN_FIELDS = 63;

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
    "asan.check.memaccess": checking("asan", "void ptr i32", 0, 1),
    "hwasan.check.memaccess.shortgranules": checking("hwasan", "void ptr ptr i32", 1, 2),
    "hwasan.check.memaccess.shortgranules.fixedshadow": checking("hwasan", "void ptr i32 i64", 0, 1),
  };
}

function calling(signature: string, name: string): Intrinsic {
  return [signature, (values, call, type) => {
    return callNamed(values.b, values.lowering, name, argumentsOf(values, call), type.kind === "none" ? [] : [type]);
  }];
}

/** The last two are the indices of the address and of the access's description among the arguments. */
function checking(sanitizer: string, signature: string, address: number, description: number): Intrinsic {
  return [signature, (values, call): readonly Node[] => {
    const access = immediate(call, description) >>> (sanitizer === "asan" ? 1 : 0);
    if (access > KNOWN_FIELDS) refuse(`Cannot compile a check with the options ${access}: not supported`, call.position);
    const check = `__${sanitizer}_${access & IS_WRITE ? "store" : "load"}${2 ** (access & SIZE_MASK)}`;
    const name = access & RECOVERS ? `${check}_noabort` : check;
    return callNamed(values.b, values.lowering, name, [argument(values, call, address)], []);
  }];
}
