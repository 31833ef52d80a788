/** Moves, loads, stores and atomics. One thread runs at a time, so every ordering and scope holds of itself. */

import { type Decoder, type Meanings, PRED, type Step, type Type, typeNamed, U32, U64 } from "./decode.ts";
import { fusedMultiplyAdd, toNumber } from "./float.ts";
import { flush } from "./float_instructions.ts";
import { max, min } from "./integer_instructions.ts";
import { type Allocation, FIRST_ADDRESS, spaceOf, undefinedBytes, WINDOWS } from "./memory.ts";
import { fault } from "./syntax.ts";
import type { Thread } from "./thread.ts";

const ORDERING = /^(weak|volatile|mmio|relaxed|acquire|release|acq_rel|sc|cta|cluster|gpu|gl|sys)$/;
const CACHING = /^(ca|cg|cs|lu|cv|wb|wt|L[12](::.*)?)$/;

function skipHints(d: Decoder) {
  d.modifiers = d.modifiers.filter((each) => !ORDERING.test(each) && !CACHING.test(each));
}

function stateSpace(d: Decoder) {
  return d.oneOf(...Object.keys(WINDOWS), "shared::cta", "param::entry", "param::func")?.split(":")[0];
}

type Use = "load" | "cached load" | "store" | "update";

/** Reads an address operand. Gives the object there, the offset into it, and its space. */
function access(d: Decoder, size: number, use: Use): (thread: Thread) => [Allocation, number, string] {
  const named = stateSpace(d), operand = d.operand();
  if (operand.kind !== "address") fault("Expected an address");
  skipHints(d);
  const { at } = operand, base = d.lookUp(at), writes = use === "store" || use === "update";
  const checked = (object: Allocation, address: number, space: string): [Allocation, number, string] => {
    const offset = object.offsetOf(address, size);
    if (writes && (space === "const" || space === "param")) fault(`A store to read-only ${space} memory`);
    if (use === "update" && space === "local") fault("An atomic operation on local memory");
    if (space === "global" && use !== "load") object.note(writes ? "store" : "cached load", offset, size);
    return [object, offset, space];
  };
  if (at.kind === "name" && base?.kind === "variable" && base.space !== "reg") {
    if (named && named !== base.space && !(named === "local" && base.space === "param")) {
      fault(`"${base.name}" is in ${base.space} memory`);
    }
    return (t) => {
      const object = t.objectOf(base), isOwn = base.space === "param" && t.frame.objects.has(base);
      return checked(object, object.start + Number(at.offset), isOwn ? "local" : base.space);
    };
  }
  const read = d.source(base?.kind === "variable" && base.bits === 32 ? U32 : U64, at);
  return (t) => {
    const value = read(t), address = Number(named ? value : value - WINDOWS[spaceOf(value)]);
    // The address of a device function's parameter is that of a local copy.
    const space = named === "param" && address >= FIRST_ADDRESS.local ? "local" : named ?? spaceOf(value);
    return checked(t.spaces[space].find(address), address, space);
  };
}

function elements(d: Decoder) {
  const count = Number(d.oneOf("v2", "v4", "v8")?.[1] ?? 1), items = d.list();
  return items.length === count ? items : fault(`Expected ${count} elements`);
}

function load(d: Decoder): Step {
  const type = d.type(), size = type.bits / 8, writes = elements(d).map((each) => d.target(type, each, true));
  const locate = access(d, size * writes.length, d.has("nc") || d.mnemonic === "ldu" ? "cached load" : "load");
  return (t) => {
    const [object, offset] = locate(t);
    writes.forEach((write, i) => write(t, object.load(offset + i * size, size)));
  };
}

const UPDATES: Record<string, (old: bigint, a: bigint, b: bigint) => bigint> = {
  add: (old, a) => old + a,
  and: (old, a) => old & a,
  or: (old, a) => old | a,
  xor: (old, a) => old ^ a,
  exch: (_, a) => a,
  cas: (old, expected, value) => old === expected ? value : old,
  inc: (old, limit) => old >= limit ? 0n : old + 1n,
  dec: (old, limit) => old === 0n || old > limit ? limit : old - 1n,
  min,
  max,
};

/** In global memory, an atomic sum of single floats flushes subnormals. */
function floatSum({ format, bits, lanes }: Type, space: string, old: bigint, a: bigint) {
  const tidy = (value: bigint) => format!.bits === 32 && space === "global" ? flush(format!, value) : value;
  const lane = (shift: bigint) => {
    const [x, y] = [old, a].map((value) => toNumber(format!, tidy(BigInt.asUintN(bits / lanes, value >> shift))));
    return tidy(fusedMultiplyAdd(format!, "rn", x, 1, y)) << shift;
  };
  return lanes > 1 ? lane(0n) | lane(16n) : lane(0n);
}

function atomic(d: Decoder): Step {
  const type = d.type(), size = type.bits / 8, name = type.format ? d.need("add") : d.need(...Object.keys(UPDATES));
  const write = d.mnemonic === "atom" ? d.target(type) : undefined, locate = access(d, size, "update");
  const first = d.source(type), second = name === "cas" ? d.source(type) : first;
  d.has("noftz");
  return (t) => {
    const [object, offset, space] = locate(t), bits = object.load(offset, size);
    const old = type.signed ? BigInt.asIntN(type.bits, bits) : bits, a = first(t);
    object.store(offset, size, type.format ? floatSum(type, space, old, a) : UPDATES[name](old, a, second(t)));
    write?.(t, old);
  };
}

function fence(d: Decoder): Step {
  skipHints(d);
  return () => {};
}

export const MEMORY: Meanings = {
  mov(d) {
    const type = d.type(), targets = d.list(), sources = d.list();
    const part = (count: number) => count === 1 ? type : typeNamed(`b${type.bits / count}`)!;
    const writes = targets.map((each) => d.target(part(targets.length), each));
    const reads = sources.map((each) => d.source(part(sources.length), each));
    if (writes.length + reads.length === 2) return (t) => writes[0](t, reads[0](t));
    return (t) => {
      const whole = reads.reduce((whole, read, i) => whole | read(t) << BigInt(i * type.bits / reads.length), 0n);
      writes.forEach((write, i) => write(t, whole >> BigInt(i * type.bits / writes.length)));
    };
  },
  ld: load,
  ldu: load,
  st(d) {
    const type = d.type(), size = type.bits / 8;
    d.operands.reverse();
    const reads = elements(d).map((each) => d.source(type, each, true)),
      locate = access(d, size * reads.length, "store");
    return (t) => {
      const [object, offset] = locate(t);
      reads.forEach((read, i) => object.store(offset + i * size, size, read(t)));
    };
  },
  atom: atomic,
  red: atomic,
  fence,
  membar: fence,
  cvta(d) {
    const window = WINDOWS[stateSpace(d) ?? fault("Expected a state space")], sign = d.has("to") ? -1n : 1n;
    return d.lanewise(d.type(), 1, (address) => address + sign * window);
  },
  isspacep(d) {
    const space = stateSpace(d);
    return d.compute(PRED, [U64], (address) => address !== 0n && spaceOf(address) === space);
  },
  alloca(d) {
    const type = d.type(), write = d.target(type), size = d.source(type);
    const alignment = d.operands.length ? d.source(U32) : () => 8n;
    return (t) => {
      if (size(t) > 1 << 24) fault(`The stack has no room for ${size(t)} bytes`);
      write(t, BigInt(t.spaces.local.add(undefinedBytes(Number(size(t))), Number(alignment(t))).start));
    };
  },
  stacksave(d) {
    const write = d.target(d.type());
    return (t) => write(t, BigInt(t.spaces.local.top));
  },
  stackrestore(d) {
    const read = d.source(d.type());
    return (t) => t.spaces.local.release(Number(read(t)));
  },
};
