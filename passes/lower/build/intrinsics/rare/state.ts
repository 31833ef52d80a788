/**
 * Intrinsics that read the processor's counters and its thread pointer, and that look closely at the frame.
 *
 * @module
 */

import { plainAccess } from "../../../../../core/dag/access.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { none, storeBytes } from "../../../../../core/dag/value_type.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { form } from "../../../../../core/machine/form.ts";
import { registerSet } from "../../../../../core/machine/register.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { callRuntime } from "../../../../../core/target/runtime_call.ts";
import { calleeOf } from "../../calls.ts";
import type { Values } from "../../values.ts";
import { argument, argumentsOf, direct, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

export function stateIntrinsics(): IntrinsicTable {
  return {
    "readcyclecounter": counter("cycleCounter"),
    "readsteadycounter": counter("steadyCounter"),
    "thread.pointer": [
      "p0",
      ({ b, lowering }, call) => lowering.target.state?.().threadPointer?.(b) ?? unsupported(call),
    ],
    "clear_cache": ["void ptr ptr", (values, call) => {
      const { b, lowering } = values;
      const clear = lowering.target.state?.().clearCache;
      if (!clear) return callRuntime(b, lowering, "__clear_cache", argumentsOf(values, call), []);
      clear(b, argumentsOf(values, call), lowering);
      return NOTHING;
    }],
    "pcmarker": ["void i32", () => NOTHING],
    "experimental.widenable.condition": ["i1", ({ b }, _, type) => b.constant(type, 1)],
    "addressofreturnaddress": ["p0", ({ b, lowering }, call, type) => {
      const { returnAddress } = lowering.target.abi.frameRecord ?? unsupported(call);
      return b.offset(b.node(Op.frameAddress, type, []), returnAddress);
    }],
    "stackaddress": direct("p0", Op.stackSave),
    "sponentry": ["p0", (values, call) => {
      const { frame, registers } = values.lowering.target.machine ?? unsupported(call);
      const pushed = frame.saveAreaBytes({
        registers,
        saved: [],
        hasCalls: false,
        hasFramePointer: false,
        homeBytes: 0,
      });
      return values.b.offset(callersStack(values), -pushed);
    }],
    "eh.dwarf.cfa": ["p0 i32", (values, call, type) => {
      const { b, lowering } = values;
      // Where the caller keeps the callee's registers, the unwinder counts from elsewhere.
      if (!lowering.target.machine || lowering.target.machine.frame.calleeBytes) unsupported(call);
      return b.binary(Op.add, callersStack(values), b.resize(argument(values, call, 0), type, Op.sext));
    }],
    // Outgoing arguments lie between the stack pointer and the space, which is where an empty allocation lands.
    "get.dynamic.area.offset": ["size", ({ b, lowering: { pointer } }, _, type) => {
      const space = b.node(Op.dynamicAlloca, pointer, [b.constant(pointer, 0)], 1);
      return b.resize(b.binary(Op.sub, space, b.node(Op.stackSave, pointer, [])), type);
    }],
    // A conservative collector then finds in the frame whatever its callers kept in registers.
    "eh.unwind.init": ["void", ({ b, lowering }, call) => {
      const { registers, frame: { window } } = lowering.target.machine ?? unsupported(call);
      const spilling = window?.flush ?? form("", [], { clobbers: registerSet(registers.calleeSaved) });
      return b.node(Op.assembly, none, [], 0, { form: spilling });
    }],
    "stackprotector": ["void ptr ptr", (values, call) => {
      const [guard, slot] = argumentsOf(values, call);
      return values.b.store(guard, slot, plainAccess(storeBytes(guard.type)));
    }],
  };
}

function unsupported(call: Call): never {
  refuse(`Cannot compile the intrinsic "@${calleeOf(call)!.name}": not supported on this target`, call.position);
}

function counter(name: "cycleCounter" | "steadyCounter"): Intrinsic {
  return ["i64", ({ b, lowering }, _, type) => lowering.target.state?.()[name]?.(b) ?? b.constant(type, 0)];
}

/** The stack pointer just before the call of this function. */
function callersStack({ b, lowering: { pointer } }: Values): Node {
  return b.newSlot(pointer, { kind: "incoming", size: 0, align: 1, offset: 0 });
}
