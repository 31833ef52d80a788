/**
 * The ELFv2 ABI: calls, varargs, thread-locals and trampolines.
 *
 * @module
 */

import {
  type Abi,
  alignUp,
  bf16,
  callNamed,
  type Convention,
  type Cut,
  type DagBuilder,
  def,
  f128,
  f16,
  f32,
  f64,
  type Form,
  form,
  i32,
  i64,
  type Node,
  Op,
  plainAccess,
  ppcf128,
  refuse,
  registerAbi,
  registerSet,
  storeBytes,
  symbol,
  threadLocals,
  use,
  type ValueType,
} from "../kit/mod.ts";
import { argumentAssigner, WORDS } from "./arguments.ts";
import { HEADER_BYTES, LINK_AT, TOC_AT } from "./frame.ts";
import { floats, GENERAL, generals, REGISTERS, vectors } from "./registers.ts";
import { flushInstructions } from "./cache.ts";
import { sharesToc } from "./toc.ts";
import { filledWith, v16i8, VECTORS } from "./vectors/types.ts";

const VOLATILE = [...generals(3, 11), ...floats(1, 13), ...vectors(0, 19)];
const WORD = plainAccess(8);

/** Amends a call's convention if its callee `sharesToc`. */
const NEAR = "near";

function calling(afterDirect: string): Convention["call"] {
  return (operands, traits, callee, isDirect, isTail) => {
    if (isDirect) return form(isTail ? `b {${callee}}` : `bl {${callee}}${afterDirect}`, operands, traits);
    // The unwinder restores r2 only where it finds just this load after the call.
    return form(`std 2, ${TOC_AT}(1)\nmr 12, {${callee}}\nmtctr 12\nbctrl\nld 2, ${TOC_AT}(1)`, operands, traits);
  };
}

function exception(member: ValueType): Cut | undefined {
  if (member === ppcf128) return { type: f64, count: 2 };
  if (member === f16) return { type: i64, count: 1 };
  if (member === bf16) return { type: bf16, count: 1 };
  const isQuadwords = member.kind === "integer" && member.bits === 128 && member.lanes > 0;
  return isQuadwords ? { type: v16i8, count: member.lanes } : undefined;
}

function widened(type: ValueType): ValueType | undefined {
  const whole = type.bits >= 8 && type.bits <= 64 && 128 % type.bits === 0 ? filledWith(type.element) : undefined;
  return whole && type.lanes > 1 && whole.lanes > type.lanes && whole.lanes % type.lanes === 0 ? whole : undefined;
}

/** The callee stores the registers that no named parameter took in the parameter save area, where the rest follow. */
const saveVarargs: Convention["saveVarargs"] = (b, values, { position }) => {
  const size = 8 * values.length;
  const first = b.newSlot(i64, {
    kind: "incoming",
    size: size || 8,
    align: 8,
    offset: HEADER_BYTES + position,
  });
  values.forEach((value, i) => b.store(value, b.offset(first, 8 * i), WORD));
  return (list) => b.store(first, list, WORD);
};

function convention(): Convention {
  return {
    arguments: [],
    results: [
      { types: [i64], registers: generals(3, 6) },
      { types: [f32, f64], registers: floats(1, 8) },
      { types: [bf16], registers: floats(1, 8), extendsTo: f32 },
      { types: [...VECTORS, f128], registers: vectors(2, 9) },
    ],
    variants: { fastcc: { packsStack: true }, [NEAR]: { call: calling("") } },
    ignoredKeywords: ["inreg", "nest", "swiftself", "swifterror", "swiftasync"],
    partTypes: { exception, widened, integerLanes: [f16, bf16] },
    obstacleToPassing: ({ element }) => element === ppcf128 ? "not supported" : undefined,
    returnsResultPointer: false,
    widensTo: i64,
    trustsExtension: true,
    stackSlotBytes: 8,
    stackAlign: 16,
    stackStart: HEADER_BYTES,
    calleeOwnsStart: true,
    clobbers: registerSet(VOLATILE),
    tailCallRegister: 11,
    exceptionRegisters: [3, 4],
    call: calling("\nnop"),
    return: (operands, traits) => form("blr", operands, traits),
    varargRegisters: ({ position }) => WORDS.slice(position / 8).map((each) => [each, i64]),
    saveVarargs,
  };
}

/** Reads a value that lies in the image as it does in memory, after this alignment. */
function nextVararg(b: DagBuilder, list: Node, type: ValueType, bytes: number, align: number): Node {
  const next = b.load(i64, list, WORD);
  const place = align > 8 ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
  b.store(b.offset(place, bytes), list, WORD);
  return b.load(type, place, plainAccess(Math.min(align, 8)));
}

function lowerVaArg(b: DagBuilder, list: Node, type: ValueType): Node {
  const isVector = type === f128 || type.lanes > 0 && VECTORS.includes(widened(type) ?? type);
  if (isVector) return nextVararg(b, list, type, 16, 16);
  if (type.lanes > 0 || type === bf16) refuse(`Cannot compile va_arg of type ${type.name}: not supported`, b.position);
  return nextVararg(b, list, type, alignUp(storeBytes(type), 8), 8);
}

/** An array's members are packed or aligned as others are not. */
const lowerAggregateVaArg: Abi["lowerAggregateVaArg"] = (b, list, type, members) => {
  if (type.kind !== "array") return undefined;
  if (members.some((each) => each !== f32)) {
    const odd = members.find((each) => each === f32 || each.kind === "integer" && each.bits > 64);
    return odd && refuse(`Cannot compile va_arg of an array with ${odd.name} in it: not supported`, b.position);
  }
  return members.map((_, i) => nextVararg(b, list, f32, i === members.length - 1 && i % 2 === 0 ? 8 : 4, 4));
};

/** `ld 11, 24(12)`, `ld 12, 16(12)`, `mtctr 12` and `bctr`. It is called through a pointer, so r12 has its address. */
const TRAMPOLINE: Abi["trampoline"] = {
  pieces: [[0, i32, 0xe96c0018], [4, i32, 0xe98c0010], [8, i32, 0x7d8903a6], [12, i32, 0x4e800420]],
  calleeAt: 16,
  chainAt: 24,
  flush: flushInstructions,
};

/** The buffer's words are the frame pointer, where to resume, the stack pointer, r2 and the base pointer. */
function builtinJumps(): Abi["builtinJumps"] {
  const [save, restore] = ["std", "ld"].map((move) =>
    `${move} 31, 0(3)\n${move} 1, 16(3)\n${move} 2, 24(3)\n${move} 30, 32(3)`
  );
  const clobbers = registerSet([...VOLATILE, ...REGISTERS.calleeSaved]);
  return {
    set: form(
      `${save}\nbcl 20, 31, 1f\nli 3, 1\nb 2f\n1:\nmflr 0\nstd 0, 8(3)\nli 3, 0\n2:`,
      [def(GENERAL, 3), use(GENERAL, 3)],
      { control: "call", clobbers, writesFlags: true, needsFramePointer: true },
    ),
    jump: form(`ld 0, 8(3)\nmtctr 0\n${restore}\nbctr`, [use(GENERAL, 3)], { control: "call", usesStack: true }),
  };
}

/** The linker recognizes just this sequence, and may shorten it. */
function dynamicLookUp(): Form {
  return form(
    "addis 3, 2, {1:got@tlsgd@ha}\naddi 3, 3, {1:got@tlsgd@l}\nbl __tls_get_addr({1:tlsgd})\nnop",
    [def(GENERAL, 3), symbol],
    { control: "call", clobbers: registerSet(VOLATILE), writesFlags: true },
  );
}

/** Follows the back chain. A function's return address lies in its caller's frame. */
const lookUpStack: Abi["lookUpStack"] = (b, op, depth) => {
  let frame = b.node(Op.frameAddress, i64, []);
  for (let i = 0; i < depth; i++) frame = b.load(i64, frame, WORD);
  return op === Op.frameAddress ? frame : b.load(i64, b.offset(b.load(i64, frame, WORD), LINK_AT), WORD);
};

/** A `coldcc` callee keeps nearly every register here, so it is not like C's. */
function checkConvention(name: string, b: DagBuilder): void {
  if (name.startsWith("coldcc")) refuse('Cannot compile the calling convention "coldcc"', b.position);
}

export function elfV2(): Abi {
  const base = registerAbi(convention(), argumentAssigner(({ packsStack }) => packsStack === true));
  const lowerCall: Abi["lowerCall"] = (b, site, lowering) => {
    checkConvention(site.convention, b);
    return base.lowerCall(
      b,
      sharesToc(site.callee) ? { ...site, convention: `${site.convention} ${NEAR}` } : site,
      lowering,
    );
  };
  return {
    ...base,
    lowerCall,
    // After a jump nobody would restore r2, so only a callee that keeps it is jumped to.
    lowerEntry(b, parameters, result, lowering, forwardsVarargs): ReturnType<Abi["lowerEntry"]> {
      const asked = lowering.module.flags.get("target-abi") || "elfv2";
      if (asked !== "elfv2") {
        refuse(`Cannot compile for the ABI ${JSON.stringify(asked)}: ppc64le has elfv2`, b.position);
      }
      checkConvention(lowering.function.signature.convention, b);
      const entry = base.lowerEntry(b, parameters, result, lowering, forwardsVarargs);
      return {
        ...entry,
        lowerTailCall(site): readonly Node[] | undefined {
          if (sharesToc(site.callee)) return entry.lowerTailCall!(site);
          if (site.mustJump) refuse("Cannot compile this musttail call: its callee may have another TOC", b.position);
          return lowerCall(b, site, lowering);
        },
      };
    },
    jumpInsteadOf: undefined,
    lowerVaArg,
    lowerAggregateVaArg,
    lowerThreadLocal: threadLocals({ localexec: "address", initialexec: "address", generaldynamic: dynamicLookUp() }),
    helpers: {
      // A helper's `int` would be extended with its sign.
      __floatunsikf: (b, [word], results, lowering) =>
        callNamed(b, lowering, "__floatundikf", [b.resize(word, i64)], results),
    },
    builtinJumps: builtinJumps(),
    trampoline: TRAMPOLINE,
    lookUpStack,
  };
}
