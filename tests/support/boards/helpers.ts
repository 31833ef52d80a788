/** libgcc's helpers and the exact math functions as IR, for a machine that may have nothing but sums and shifts. */

import * as ir from "../../../core/ir/builder/mod.ts";
import { definitions } from "../../../passes/runtime/definitions.ts";
import { SoftFloat } from "../../../passes/runtime/soft_float.ts";
import { repeatWhile } from "../../../passes/runtime/workshop.ts";

const binary = (type, build, result = type, second = type) => ({ type: ir.signature(result, [type, second]), build });

function product({ f }, a, b) {
  return repeatWhile(f, f.icmp("ne", b, 0), [ir.constant(a.type, 0), a, b], (sum, term, left) => {
    const next = f.lshr(left, 1);
    return [f.icmp("ne", next, 0), f.select(f.cast("trunc", left, ir.i1), f.add(sum, term), sum), f.shl(term, 1), next];
  })[0];
}

/** Restoring division. The quotient's bits take the place of the dividend's. */
function unsignedParts({ f }, a, b) {
  const { type } = a, start = [a, ir.constant(type, 0), ir.constant(ir.i16, type.bits)];
  return repeatWhile(f, ir.constant(ir.i1, 1), start, (bits, rest, count) => {
    const longer = f.or(f.shl(rest, 1), f.lshr(bits, type.bits - 1));
    const fits = f.or(f.icmp("slt", rest, 0), f.icmp("uge", longer, b)), next = f.sub(count, 1);
    const quotient = f.or(f.shl(bits, 1), f.cast("zext", fits, type));
    return [f.icmp("ne", next, 0), quotient, f.select(fits, f.sub(longer, b), longer), next];
  });
}

function signedParts({ f }, a, b) {
  const signedAs = (sign, value) => f.select(f.icmp("slt", sign, 0), f.neg(value), value);
  const [quotient, rest] = unsignedParts({ f }, signedAs(a, a), signedAs(b, b));
  return [signedAs(f.xor(a, b), quotient), signedAs(a, rest)];
}

function integerHelpers(mode, type) {
  const shift = (op) => binary(type, ({ f }, a, count) => f[op](a, f.convert(count, type)), type, ir.i16);
  return {
    [`__mul${mode}3`]: binary(type, product),
    [`__udiv${mode}3`]: binary(type, (...given) => unsignedParts(...given)[0]),
    [`__umod${mode}3`]: binary(type, (...given) => unsignedParts(...given)[1]),
    [`__div${mode}3`]: binary(type, (...given) => signedParts(...given)[0]),
    [`__mod${mode}3`]: binary(type, (...given) => signedParts(...given)[1]),
    [`__ashl${mode}3`]: shift("shl"),
    [`__lshr${mode}3`]: shift("lshr"),
    [`__ashr${mode}3`]: shift("ashr"),
  };
}

function floatHelpers(mode, type) {
  const { bits, fractionBits } = { sf: { bits: 32, fractionBits: 23 }, df: { bits: 64, fractionBits: 52 } }[mode];
  const arithmetic = (work) =>
    binary(type, (shop, ...operands) => {
      const soft = new SoftFloat(shop, 2 * bits);
      return soft.pack(work(soft, ...operands.map((each) => soft.unpack(each))), type);
    });
  const magnitude = (1n << BigInt(bits - 1)) - 1n, infinity = magnitude >> BigInt(fractionBits) << BigInt(fractionBits);
  const comparison = (ifUnordered, ifOrdered?) =>
    binary(type, ({ f }, ...floats) => {
      const words = floats.map((each) => f.cast("bitcast", each, ir.integer(bits)));
      const sizes = words.map((each) => f.and(each, magnitude));
      const [a, b] = sizes.map((size, i) => f.select(f.icmp("slt", words[i], 0), f.neg(size), size));
      const order = f.sub(f.convert(f.icmp("sgt", a, b), ir.i32), f.convert(f.icmp("slt", a, b), ir.i32));
      const isUnordered = f.or(...sizes.map((size) => f.icmp("ugt", size, infinity)));
      return f.select(isUnordered, ir.constant(ir.i32, ifUnordered), ifOrdered ?? order);
    }, ir.i32);
  return {
    [`__add${mode}3`]: arithmetic((soft, a, b) => soft.add(a, b)),
    [`__sub${mode}3`]: arithmetic((soft, a, b) => soft.add(a, soft.negate(b))),
    [`__mul${mode}3`]: arithmetic((soft, a, b) => soft.multiply(a, b)),
    [`__div${mode}3`]: arithmetic((soft, a, b) => soft.divide(a, b)),
    ...Object.fromEntries(["eq", "ne", "lt", "le"].map((stem) => [`__${stem}${mode}2`, comparison(1)])),
    ...Object.fromEntries(["gt", "ge"].map((stem) => [`__${stem}${mode}2`, comparison(-1)])),
    [`__unord${mode}2`]: comparison(1, 0),
  };
}

/** libatomic's, for one thread. The orderings that follow their other arguments go unread. */
function atomicHelpers(bytes) {
  const type = ir.integer(8 * bytes);
  const update = (work) => ({
    type: ir.signature(type, [ir.ptr, type]),
    build({ f }, address, value) {
      const old = f.load(type, address);
      f.store(work(f, old, value), address);
      return old;
    },
  });
  const helpers = {
    load: { type: ir.signature(type, [ir.ptr]), build: ({ f }, address) => f.load(type, address) },
    store: update((_, __, value) => value),
    exchange: update((_, __, value) => value),
    fetch_nand: update((f, old, value) => f.xor(f.and(old, value), -1)),
    ...Object.fromEntries(
      ["add", "sub", "and", "or", "xor"].map((op) => [`fetch_${op}`, update((f, a, b) => f[op](a, b))]),
    ),
    compare_exchange: {
      type: ir.signature(ir.i32, [ir.ptr, ir.ptr, type]),
      build({ f }, address, expected, value) {
        const old = f.load(type, address), isEqual = f.icmp("eq", old, f.load(type, expected));
        f.store(f.select(isEqual, value, old), address);
        f.store(old, expected);
        return f.cast("zext", isEqual, ir.i32);
      },
    },
  };
  return Object.fromEntries(Object.entries(helpers).map(([name, helper]) => [`__atomic_${name}_${bytes}`, helper]));
}

const HELPERS = {
  ...Object.assign({}, ...[1, 2, 4, 8].map(atomicHelpers)),
  ...Object.fromEntries([...definitions()].filter(([name]) => !name.startsWith("mem"))),
  ...Object.assign(
    {},
    ...Object.entries({ qi: ir.i8, hi: ir.i16, si: ir.i32, di: ir.i64 }).map((each) => integerHelpers(...each)),
  ),
  ...floatHelpers("sf", ir.float),
  ...floatHelpers("df", ir.double),
};

/** Makes a module that defines the helper under another name, if there is such a helper. */
export function helperFor(usualName: string, name: string) {
  if (!Object.hasOwn(HELPERS, usualName)) return undefined;
  return () => {
    const { type, build } = HELPERS[usualName], module = new ir.ModuleBuilder(), f = module.define(name, type);
    f.ret(build({ module, f }, ...f.parameters));
    return module.toString();
  };
}
