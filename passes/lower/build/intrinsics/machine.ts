/**
 * Intrinsics about the stack, variadic arguments, addresses and traps.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, none, storeBytes } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import { LIMITS, within } from "../../../../core/ir/limits.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { asksForHardening } from "../../../../core/target/hardening.ts";
import { callNamed, intType } from "../../../../core/target/runtime_call.ts";
import { INLINE_ASSEMBLY } from "../../../parts.ts";
import { calleeOf } from "../calls.ts";
import { typeNumber } from "../exceptions.ts";
import { genericAddress } from "../pointers.ts";
import { loadGuard } from "../stack_protector.ts";
import type { Values } from "../values.ts";
import { copyInline } from "./blocks.ts";
import { argument, argumentsOf, direct, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "./intrinsic.ts";

export function machineIntrinsics(): IntrinsicTable {
  return {
    "trap": trapping("void", Op.trap),
    "debugtrap": trapping("void", Op.debugTrap),
    "ubsantrap": trapping("void i8", Op.trap),
    "stacksave": direct("ptr", Op.stackSave),
    "stackrestore": direct("void ptr", Op.stackRestore),
    "stackguard": ["ptr", ({ b, lowering }) => loadGuard(b, lowering)],
    "frameaddress": ofFrame(Op.frameAddress),
    "returnaddress": ofFrame(Op.returnAddress),
    "read_register": ["size ...", (values, call) => INLINE_ASSEMBLY.get().readRegister(values, call)],
    "read_volatile_register": ["size ...", (values, call) => INLINE_ASSEMBLY.get().readRegister(values, call)],
    "write_register": ["void ...", (values, call) => INLINE_ASSEMBLY.get().writeRegister(values, call)],
    "threadlocal.address": ["pointers pointers", (values, call) => argument(values, call, 0)],
    "load.relative": ["ptr ptr size", (values, call, type) => {
      const { b } = values;
      const [base, offset] = argumentsOf(values, call);
      const table = genericAddress(values, call.operands[1]);
      const distance = b.load(i32, b.binary(Op.add, table, b.resize(offset, table.type, Op.sext)), plainAccess(4));
      return b.binary(Op.add, base, b.resize(distance, type, Op.sext));
    }],
    "eh.typeid.for": ["i32 ptr", (values, call) => values.b.constant(i32, typeNumber(values, call.operands[1]))],
    "eh.sjlj.setjmp": ["i32 ptr", (values, call) => values.b.node(Op.result, i32, [builtinJump(values, call, "set")])],
    "eh.sjlj.longjmp": ["void ptr", (values, call) => builtinJump(values, call, "jump")],
    "init.trampoline": ["void ptr ptr ptr", writeTrampoline],
    "adjust.trampoline": ["ptr ptr", (values, call) => argument(values, call, 0)],
    "va_start": ["void ptr", (values, call) => {
      if (!values.lowering.function.signature.type.variadic) {
        refuse("Cannot start a list of variadic arguments in a function that has none", call.position);
      }
      values.entry.lowerVaStart(genericAddress(values, call.operands[1]));
      return NOTHING;
    }],
    "va_copy": ["void ptr ptr", (values, call) => {
      const { target, pointer } = values.lowering;
      const access = plainAccess(storeBytes(pointer));
      const [to, from] = call.operands.slice(1).map((list) => ({ address: genericAddress(values, list), access }));
      copyInline(values, to, from, values.entry.vaListBytes ?? target.abi.vaListBytes);
      return NOTHING;
    }],
    "va_end": ["void ptr", () => NOTHING],
  };
}

/** A call may name a function to be called in place of the instruction. */
function trapping(signature: string, op: Op.trap | Op.debugTrap): Intrinsic {
  return [signature, (values, call) => {
    const { b, lowering } = values;
    const handler = call.signature.attributes.get("trap-func-name");
    if (!handler) return b.node(op, none, []);
    const operands = argumentsOf(values, call).map((kind) => b.resize(kind, intType(lowering), Op.zext));
    return callNamed(b, lowering, handler, operands, []);
  }];
}

function builtinJump(values: Values, call: Call, kind: "set" | "jump"): Node {
  const forms = values.lowering.target.abi.builtinJumps ??
    refuse(`Cannot compile the intrinsic "@${calleeOf(call)!.name}": not supported on this target`, call.position);
  return values.b.node(Op.call, none, [argument(values, call, 0)], 0, { form: forms[kind] });
}

function writeTrampoline(values: Values, call: Call): readonly Node[] {
  const { b, lowering } = values;
  const { pieces, calleeAt, chainAt, flush } = lowering.target.abi.trampoline ??
    refuse('Cannot compile the intrinsic "@llvm.init.trampoline": not supported on this target', call.position);
  // The declaration is how the module's trailer learns that the stack must be executable.
  const intrinsic = calleeOf(call)!;
  if (lowering.module.globals[intrinsic.index] !== intrinsic) {
    refuse('Cannot compile a call to "@llvm.init.trampoline" unless the module declares it', call.position);
  }
  const [start, callee, chain] = argumentsOf(values, call);
  const write = (offset: number, value: Node): void => void b.store(value, b.offset(start, offset), plainAccess(1));
  for (const [offset, type, bits] of pieces) write(offset, b.constant(type, bits));
  write(calleeAt, callee);
  write(chainAt, chain);
  flush?.(b, start, b.offset(start, Math.min(calleeAt, chainAt)), lowering);
  return NOTHING;
}

/** The argument says how many callers up to look, by way of the frames' records. */
function ofFrame(op: Op.frameAddress | Op.returnAddress): Intrinsic {
  return ["ptr i32", ({ b, lowering }, call, type) => {
    const depth = within(LIMITS.frameDepth, immediate(call, 0), call.position);
    const { stripSignature, lookUpStack } = lowering.target.abi;
    const mayBeSigned = op === Op.returnAddress && (depth > 0 || asksForHardening(lowering));
    const plain = (address: Node): Node => stripSignature && mayBeSigned ? stripSignature(b, address) : address;
    if (depth === 0) return plain(b.node(op, type, []));
    if (lookUpStack) return lookUpStack(b, op, depth);
    const { callerFrame, returnAddress } = lowering.target.abi.frameRecord ??
      refuse("Cannot look into a caller's frame on this target", call.position);
    const read = (frame: Node, offset: number): Node =>
      b.load(type, b.offset(frame, offset), plainAccess(storeBytes(type)));
    let frame = b.node(Op.frameAddress, type, []);
    for (let i = 0; i < depth; i++) frame = read(frame, callerFrame);
    return op === Op.frameAddress ? frame : plain(read(frame, returnAddress));
  }];
}
