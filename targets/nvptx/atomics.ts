/**
 * Atomic accesses and fences.
 *
 * From sm_70 on, an instruction names its ordering and its scope, and a sequentially consistent one follows a
 * `fence.sc`. Before that, atomics are relaxed, loads and stores are volatile, and `membar` does the ordering.
 * What `atom` lacks is a loop around `atom.cas`, and a part of a word is exchanged along with the rest of it.
 * No other thread sees local memory, where `atom` is not allowed, so plain accesses do there.
 *
 * @module
 */

import { type Access, type AtomicOperation, internAccess, type Ordering } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import type { AtomicAccess, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { doWhile } from "../../core/dag/structured.ts";
import { i1, i128, i16, i32, i64, none, type ValueType } from "../../core/dag/value_type.ts";
import { lowMask } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type ActionEntry, actions, type CustomLowering, type MoreAtomics } from "../../core/target/legality.ts";
import type { Lowering } from "../../core/target/target.ts";
import { addressOf, baseOf, bitsInMemory } from "../../passes/optimize/combine/memory/alias.ts";
import { perform } from "./effects.ts";
import { ADDRESS_SPACES, Space, spaceSuffix } from "./instructions.ts";
import { checkAvailable, smOf } from "./versions.ts";

const FIRST_WITH_SCOPES = 60;
const FIRST_WITH_ORDERINGS = 70;
const FIRST_WITH_CLUSTERS = 90;

const SCOPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ "": "sys", device: "gpu", cluster: "cluster", block: "cta", singlethread: "cta" }),
);

/** Each takes the width. */
// deno-fmt-ignore
const UPDATES: Partial<Record<AtomicOperation, string>> = {
  xchg: "exch.b", add: "add.u", sub: "add.u", and: "and.b", or: "or.b", xor: "xor.b",
  max: "max.s", min: "min.s", umax: "max.u", umin: "min.u", uinc_wrap: "inc.u", udec_wrap: "dec.u",
};

/** By the float type: the instruction, and the first processor that has it. */
const FLOAT_SUMS: Readonly<Record<string, readonly [string, number]>> = {
  f32: ["add.f32", 0],
  f64: ["add.f64", 60],
  v2f16: ["add.noftz.f16x2", 60],
  f16: ["add.noftz.f16", 70],
  bf16: ["add.noftz.bf16", 90],
  v2bf16: ["add.noftz.bf16x2", 90],
};

function acquires(ordering: Ordering): boolean {
  return ordering === "acquire" || ordering === "acq_rel" || ordering === "seq_cst";
}

function releases(ordering: Ordering): boolean {
  return ordering === "release" || ordering === "acq_rel" || ordering === "seq_cst";
}

/** Writes the instructions of one access. */
class Atomic {
  readonly #sm: number;
  readonly #scope: string;

  constructor(readonly b: DagBuilder, readonly access: Access, lowering: Lowering) {
    this.#sm = smOf(lowering);
    this.#scope = SCOPES.get(access.scope) ??
      refuse(`Cannot compile the scope "${access.scope}": PTX has block, cluster, device and the system`, b.position);
    if (this.#scope === "cluster" && this.#sm < FIRST_WITH_CLUSTERS) {
      refuse(`Cannot compile the scope "cluster" for sm_${this.#sm}: it needs sm_${FIRST_WITH_CLUSTERS}`, b.position);
    }
  }

  fence(): void {
    const { ordering, scope } = this.access;
    const strength = ordering === "seq_cst" ? "sc" : "acq_rel";
    const template = this.#sm >= FIRST_WITH_ORDERINGS
      ? `fence.${strength}.${this.#scope};`
      : `membar.${this.#scope === "gpu" ? "gl" : this.#scope};`;
    perform(this.b, scope === "singlethread" ? "" : template, [], []);
  }

  /** `spell` puts the instruction's name, with its qualifiers, into the whole template. */
  run(
    name: "ld" | "st" | "atom",
    spell: (name: string) => string,
    results: ValueType[],
    operands: readonly Node[],
  ): Node[] {
    const { ordering, addressSpace } = this.access;
    const isOld = this.#sm < FIRST_WITH_ORDERINGS;
    const takes = name !== "st" && acquires(ordering);
    const gives = name !== "ld" && releases(ordering);
    const semantics = takes && gives ? "acq_rel" : takes ? "acquire" : gives ? "release" : "relaxed";
    const oldQualifier = name !== "atom" ? ".volatile" : this.#sm >= FIRST_WITH_SCOPES ? `.${this.#scope}` : "";
    const qualifiers = isOld ? oldQualifier : `.${semantics}.${this.#scope}`;
    if (ordering === "seq_cst" || isOld && gives) this.fence();
    const values = perform(this.b, spell(`${name}${qualifiers}${spaceSuffix(addressSpace)}`), results, operands);
    if (isOld && takes) this.fence();
    return values;
  }

  atom(operation: string, address: Node, ...values: Node[]): Node {
    const holes = values.map((_, i) => `, {${i + 2}}`).join("");
    return this.run("atom", (name) => `${name}.${operation} {0}, [{1}]${holes};`, [values[0].type], [
      address,
      ...values,
    ])[0];
  }
}

/** The plain access that will do, if no other thread can write the memory. */
function privateAccess(node: Node): Access | undefined {
  const access = node.data as Access;
  const { addressSpace } = access;
  const address = node.op === Op.atomicRmw || node.op === Op.cmpxchg ? node.operands[0] : addressOf(node);
  const isPrivate = addressSpace === Space.local || ADDRESS_SPACES.readOnly.includes(addressSpace) ||
    baseOf(address).op === Op.slot;
  return isPrivate ? internAccess({ ...access, ordering: "none", scope: "" }) : undefined;
}

const lowerLoadOrStore: CustomLowering = (node, b, lowering) => {
  const { op, type, operands, attribute } = node;
  const plain = privateAccess(node);
  const bits = bitsInMemory(node);
  if (plain) return b.node(op, type, operands, attribute, plain);
  const atomic = new Atomic(b, node.data as Access, lowering);
  if (type !== none) {
    return atomic.run(
      "ld",
      (name) => `${name}.${op === Op.sextLoad ? "s" : "u"}${bits} {0}, [{1}];`,
      [type],
      operands,
    )[0];
  }
  atomic.run("st", (name) => `${name}.b${bits} [{1}], {0};`, [], operands);
  return b.chain!;
};

function updatePrivately(
  { type, operands: [address], attribute: bits }: Node,
  access: Access,
  b: DagBuilder,
  update: (old: Node) => Node,
): Node {
  const narrow = bits === type.bits ? 0 : bits;
  const old = b.node(narrow ? Op.zextLoad : Op.load, type, [address], narrow, access);
  b.node(narrow ? Op.truncStore : Op.store, none, [update(old), address], narrow, access);
  return old;
}

/** Where a part of a word lies. */
interface Field {
  readonly word: Node;
  readonly mask: Node;
  readonly insert: (value: Node) => Node;
  readonly extract: (word: Node) => Node;
}

function fieldOf({ type, operands: [address], attribute: bits }: Node, b: DagBuilder): Field {
  const shift = b.binary(Op.shl, b.binary(Op.and, b.resize(address, i32), 3), 3);
  const ones = b.constant(i32, lowMask(bits));
  return {
    word: b.binary(Op.and, address, -4),
    mask: b.binary(Op.shl, ones, shift),
    insert: (value) => b.binary(Op.shl, b.binary(Op.and, b.resize(value, i32), ones), shift),
    extract: (word) => b.resize(b.binary(Op.and, b.binary(Op.lshr, word, shift), ones), type),
  };
}

const lowerExchange: CustomLowering = (node, b, lowering) => {
  const { operands: [address, expected, replacement], attribute: bits } = node;
  const plain = privateAccess(node);
  if (plain) {
    return updatePrivately(node, plain, b, (old) => {
      const isSame = b.node(Op.setcc, i1, [old, b.binary(Op.and, expected, lowMask(bits))], Condition.eq);
      return b.node(Op.select, old.type, [isSame, replacement, old]);
    });
  }
  const access = node.data as Access;
  const atomic = new Atomic(b, access, lowering);
  if (bits >= 32 || bits === 16 && smOf(lowering) >= FIRST_WITH_ORDERINGS) {
    return atomic.atom(`cas.b${bits}`, address, expected, replacement);
  }
  // It fails only because of its own bytes: when the neighbours have changed, it tries again.
  const { word, mask, insert, extract } = fieldOf(node, b);
  const rest = b.binary(Op.xor, mask, -1);
  const before = insert(expected);
  const after = insert(replacement);
  const guess = b.load(i32, word, internAccess({ ...access, align: 4, ordering: "monotonic" }));
  return extract(
    doWhile(b, [guess], ([seen]) => {
      const others = b.binary(Op.and, seen, rest);
      const found = atomic.atom("cas.b32", word, b.binary(Op.or, others, before), b.binary(Op.or, others, after));
      return { next: [found], again: b.node(Op.setcc, i1, [b.binary(Op.and, found, rest), others], Condition.ne) };
    })[0],
  );
};

const lowerUpdate: CustomLowering = (node, b, lowering) => {
  const { type, operands: [address, value], attribute: bits } = node;
  const access = node.data as AtomicAccess;
  const { operation, float } = access;
  const plain = privateAccess(node);
  const name = UPDATES[operation];
  if (plain && float) {
    const sum = (old: Node): Node =>
      b.node(Op.fadd, float, [old, value].map((each) => b.node(Op.bitcast, float, [each])));
    return updatePrivately(node, plain, b, (old) => b.node(Op.bitcast, type, [sum(old)]));
  }
  if (plain) return "expand";
  const atomic = new Atomic(b, access, lowering);
  if (float) {
    const [sum] = FLOAT_SUMS[float.name];
    checkAvailable(`an atomic sum of ${float.name}`, `atom.${sum}`, lowering, b.position);
    return b.node(Op.bitcast, type, [atomic.atom(sum, address, b.node(Op.bitcast, float, [value]))]);
  }
  if (bits < 32) {
    if (operation !== "and" && operation !== "or" && operation !== "xor") return "expand";
    const { word, mask, insert, extract } = fieldOf(node, b);
    const own = insert(value);
    return extract(
      atomic.atom(`${name}32`, word, operation === "and" ? b.binary(Op.or, own, b.binary(Op.xor, mask, -1)) : own),
    );
  }
  if (name === undefined || bits === 64 && operation.endsWith("_wrap")) return "expand";
  return atomic.atom(name + bits, address, operation === "sub" ? b.binary(Op.sub, b.constant(type, 0), value) : value);
};

export function atomicActions(): ActionEntry[] {
  const integers = [i16, i32, i64];
  const when = ({ data }: Node): boolean => (data as Access).ordering !== "none";
  return [
    actions(lowerLoadOrStore, [Op.load, Op.zextLoad, Op.sextLoad, Op.store, Op.truncStore], integers, { when }),
    actions(lowerExchange, [Op.cmpxchg], integers),
    actions(lowerUpdate, [Op.atomicRmw], integers),
    actions(({ data }, b, lowering) => (new Atomic(b, data as Access, lowering).fence(), b.chain!), [Op.fence], [none]),
  ];
}

export const MORE_ATOMICS: MoreAtomics = {
  addsFloats: ({ name }, lowering) => smOf(lowering) >= (FLOAT_SUMS[name]?.[1] ?? Infinity),
  // A 128-bit register exists only within the braces around its instruction.
  wide: (b, op, address, values, access, lowering) => {
    const name = op === Op.load ? "ld" : op === Op.store ? "st" : "atom";
    const results = op === Op.store ? [] : [i64, i64];
    const halves = values.flatMap((value) => [b.resize(value, i64), b.resize(b.binary(Op.lshr, value, 64), i64)]);
    const at = results.length;
    const names = values.map((_, i) => `wide${i}`);
    const packs = names.map((each, i) => `mov.b128 ${each}, {{{${at + 1 + i * 2}}, {${at + 2 + i * 2}}};`);
    const spell = (qualified: string): string => {
      const listed = [...at ? ["old"] : [], `[{${at}}]`, ...names].join(", ");
      const line = `${qualified}${name === "atom" ? ".cas" : ""}.b128 ${listed};`;
      checkAvailable("an atomic access of 128 bits", line, lowering, b.position);
      const declaration = `.reg .b128 ${["old", ...names].join(", ")};`;
      return ["{{", declaration, ...packs, line, ...at ? ["mov.b128 {{{0}, {1}}, old;"] : [], "}"].join("\n");
    };
    const [low, high] = new Atomic(b, access, lowering).run(name, spell, results, [address, ...halves]);
    return at ? b.binary(Op.or, b.resize(low, i128), b.binary(Op.shl, b.resize(high, i128), 64)) : b.chain!;
  },
};
