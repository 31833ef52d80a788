/**
 * The text of instructions.
 *
 * @module
 */

import {
  type Body,
  type Call,
  type CatchSwitch,
  type FuncletPad,
  type Instruction,
  LoadPromise,
  type MemoryInstruction,
  type Terminator,
} from "../instruction.ts";
import type { LoopHints } from "../metadata.ts";
import type { PointerType, Type } from "../type.ts";
import type { TypeTag } from "../type_tag.ts";
import { printFunctionAttributes, printParameterAttributes, printSignaturePrefix } from "./signature.ts";
import { printLocalName, printString, printType } from "./type.ts";
import { printFlags, printOperation, printTypedValue, printValue, words } from "./value.ts";

export function printInstruction(instruction: Instruction, body: Body): string {
  const text = printRightSide(instruction, body);
  return instruction.result ? `${printValue(instruction.result, body.localName)} = ${text}` : text;
}

function printBlockName(block: number, body: Body): string {
  return `%${printLocalName(body.blocks[block].name)}`;
}

function printAddressSpace(pointer: Type): string {
  const { addressSpace } = pointer as PointerType;
  return addressSpace ? `addrspace(${addressSpace})` : "";
}

function printRightSide(instruction: Instruction, body: Body): string {
  const type = printType(instruction.type);
  const operands = (): string[] => instruction.operands.map((operand) => printTypedValue(operand, body.localName));
  switch (instruction.opcode) {
    case "alloca": {
      const count = operands().filter((text) => text !== "i32 1");
      const { allocated, align } = instruction;
      const parts = [printType(allocated), ...count, align && `align ${align}`, printAddressSpace(instruction.type)];
      return `alloca ${parts.filter(Boolean).join(", ")}`;
    }
    case "load":
    case "store":
    case "cmpxchg":
    case "atomicrmw":
    case "fence":
      return printMemory(instruction, operands().join(", "));
    case "phi": {
      const entries = instruction.operands.map((operand, i) =>
        `[ ${printValue(operand, body.localName)}, ${printBlockName(instruction.blocks[i], body)} ]`
      );
      return words("phi", type, entries.join(", "));
    }
    case "call":
    case "invoke":
    case "callbr":
      return printCall(instruction, body) + (instruction.tag ? `, ${printTagAttachment(instruction.tag)}` : "");
    case "va_arg":
      return `va_arg ${operands()[0]}, ${type}`;
    case "landingpad": {
      const clauses = operands().map((operand, i) => `${instruction.clauses[i]} ${operand}`);
      return words("landingpad", type, instruction.cleanup && "cleanup", clauses.join(" "));
    }
    case "catchswitch":
    case "catchpad":
    case "cleanuppad":
    case "catchret":
    case "cleanupret":
      return printFunclet(instruction, operands().slice(1), body);
    case "ret":
    case "br":
    case "switch":
    case "indirectbr":
    case "resume":
    case "unreachable":
      return printTerminator(instruction, operands(), body) + printWeights(instruction.weights) +
        (instruction.tag ? `, !llvm.loop ${printLoopHints(instruction.tag)}` : "");
    case "select":
      return printOperation(instruction, body.localName, false) + printWeights(instruction.indices);
    default:
      return printOperation(instruction, body.localName, false);
  }
}

function printWeights(weights: readonly number[] = []): string {
  if (weights.length === 0) return "";
  return `, !prof !{!"branch_weights"${weights.map((weight) => `, i32 ${weight | 0}`).join("")}}`;
}

function printFunclet(instruction: FuncletPad | Terminator, listed: readonly string[], body: Body): string {
  const { opcode, operands } = instruction;
  const token = printValue(operands[0], body.localName);
  if (opcode === "catchpad" || opcode === "cleanuppad") return `${opcode} within ${token} [${listed.join(", ")}]`;
  const labels = (instruction as Terminator).targets.map((target) => `label ${printBlockName(target, body)}`);
  if (opcode === "catchret") return `catchret from ${token} to ${labels[0]}`;
  if (opcode === "cleanupret") return `cleanupret from ${token} unwind ${labels[0] ?? "to caller"}`;
  const handlers = labels.splice(0, (instruction as CatchSwitch).blocks.length);
  return `catchswitch within ${token} [${handlers.join(", ")}] unwind ${labels[0] ?? "to caller"}`;
}

function printMemory({ opcode, type, access, operation, tag, flags = 0 }: MemoryInstruction, operands: string): string {
  const { ordering, scope, volatile, align } = access;
  const isAtomic = ordering !== "none";
  const onFailure = ordering === "acq_rel" ? "acquire" : ordering === "release" ? "monotonic" : ordering;
  const text = words(
    opcode,
    isAtomic && (opcode === "load" || opcode === "store") && "atomic",
    volatile && "volatile",
    operation,
    opcode === "load" && `${printType(type)},`,
    operands,
    scope && `syncscope(${printString(scope)})`,
    isAtomic && ordering,
    opcode === "cmpxchg" && onFailure,
  );
  return [
    text,
    opcode !== "fence" && align && `align ${align}`,
    access.invariant && "!invariant.load !{}",
    flags & LoadPromise.nonnull && "!nonnull !{}",
    flags & LoadPromise.noundef && "!noundef !{}",
    tag && printTagAttachment(tag),
  ].filter(Boolean).join(", ");
}

/** The offsets and sizes of a struct's members are not kept. */
function printTagAttachment(tag: TypeTag): string {
  if (tag.members === undefined) return `!tbaa ${printTypeTag(tag)}`;
  return `!tbaa.struct !{${tag.members.map((member) => `i64 0, i64 0, ${printTypeTag(member)}`).join(", ")}}`;
}

/** Each type has just the member that the access lies in. */
function printTypeTag(tag: TypeTag): string {
  function typeOf({ name, offset, parent }: TypeTag): string {
    return `!{!${printString(name)}${parent ? `, ${typeOf(parent)}, i64 ${offset - parent.offset}` : ""}}`;
  }
  let scalar = tag;
  while (scalar.offset !== 0) scalar = scalar.parent!;
  return `!{${typeOf(tag)}, ${typeOf(scalar)}, i64 ${tag.offset}}`;
}

function printCall({ opcode, operands, signature, tail, flags, targets, funclet }: Call, body: Body): string {
  const [callee, ...values] = operands;
  const { type } = signature;
  const list = values.map((value, i) =>
    words(printType(value.type), printParameterAttributes(signature.parameters[i]), printValue(value, body.localName))
  );
  if (tail === "musttail" && type.variadic) list.push("...");
  const [normal, ...others] = targets.map((target) => `label ${printBlockName(target, body)}`);
  return words(
    tail !== "none" && tail,
    opcode,
    printFlags(flags),
    printSignaturePrefix(signature),
    printAddressSpace(callee.type),
    printType(type.variadic ? type : type.result),
    `${printValue(callee, body.localName)}(${list.join(", ")})`,
    printFunctionAttributes(signature.attributes),
    funclet && `[ "funclet"(${printTypedValue(funclet, body.localName)}) ]`,
    opcode === "invoke" && `to ${normal} unwind ${others[0]}`,
    opcode === "callbr" && `to ${normal} [${others.join(", ")}]`,
  );
}

function printTerminator({ opcode, targets }: Terminator, operands: readonly string[], body: Body): string {
  const labels = targets.map((target) => `label ${printBlockName(target, body)}`);
  if (opcode === "indirectbr") return `indirectbr ${operands[0]}, [${labels.join(", ")}]`;
  if (opcode === "switch") {
    const cases = labels.slice(1).map((label, i) => `    ${operands[i + 1]}, ${label}\n`);
    return `switch ${operands[0]}, ${labels[0]} [\n${cases.join("")}  ]`;
  }
  return words(opcode, [...operands, ...labels].join(", ") || opcode === "ret" && "void");
}

function printLoopHints(
  { mustProgress, unroll, wantsUnrolling, forbidsRemainder, vectorize, width }: LoopHints,
): string {
  const hints = [
    mustProgress && 'mustprogress"',
    unroll &&
    (unroll === 1 ? 'unroll.disable"' : unroll === Infinity ? 'unroll.full"' : `unroll.count", i32 ${unroll}`),
    wantsUnrolling && 'unroll.enable"',
    forbidsRemainder && 'unroll.runtime.disable"',
    vectorize !== undefined && `vectorize.enable", i1 ${Number(vectorize)}`,
    width && `vectorize.width", i32 ${width}`,
  ];
  return `!{null${hints.filter(Boolean).map((hint) => `, !{!"llvm.loop.${hint}}`).join("")}}`;
}
