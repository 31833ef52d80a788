/**
 * Atomics: loops round a load that reserves and a store that is conditional, between the barriers that their ordering
 * needs. `lwsync` orders all but a store with a later load, and `sync` orders that too.
 *
 * @module
 */

import {
  type Access,
  type ActionEntry,
  actions,
  type AtomicAccess,
  type CustomLowering,
  type DagBuilder,
  def,
  earlyDef,
  type Form,
  form,
  i32,
  i64,
  internAccess,
  type Legality,
  type Node,
  none,
  omittingSignalFences,
  Op,
  perform,
  resultOf,
  use,
  type ValueType,
  wideAtomics,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

const SIZES: Readonly<Record<number, string>> = { 8: "b", 16: "h", 32: "w", 64: "d" };
const UPDATES: Readonly<Record<string, string | undefined>> = {
  add: "add",
  sub: "sub",
  and: "and",
  or: "or",
  xor: "xor",
  nand: "nand",
};

const SYNC = form("sync", []);
const LIGHT_SYNC = form("lwsync", []);
const SETS_FLAGS = { writesFlags: true };

function between(b: DagBuilder, { ordering }: Access, access: () => Node, isStore = false): Node {
  if (ordering === "seq_cst") perform(b, SYNC);
  else if (ordering === "release" || ordering === "acq_rel") perform(b, LIGHT_SYNC);
  const done = access();
  if (!isStore && ["acquire", "acq_rel", "seq_cst"].includes(ordering)) perform(b, LIGHT_SYNC);
  return done;
}

const loops = new Map<string, Form>();

/** Its operands are the old value, the address and then so many `values`. */
function loop(bits: number, body: string, stored: string, values: number): Form {
  const text = `1:\nl${SIZES[bits]}arx {0}, 0, {1}\n${body}st${SIZES[bits]}cx. ${stored}, 0, {1}\nbne 0, 1b\n2:`;
  if (!loops.has(text)) {
    const uses = Array.from({ length: 1 + values }, () => use(GENERAL));
    loops.set(text, form(text, [earlyDef(GENERAL), ...uses], SETS_FLAGS));
  }
  return loops.get(text)!;
}

const update: CustomLowering = ({ type, operands, attribute: bits, data }, b) => {
  const { operation } = data as AtomicAccess;
  const mnemonic = UPDATES[operation];
  if (mnemonic === undefined && operation !== "xchg") return "expand";
  const chosen = mnemonic ? loop(bits, `${mnemonic} 0, {0}, {2}\n`, "0", 1) : loop(bits, "", "{2}", 1);
  return between(b, data as Access, () => resultOf(b, perform(b, chosen, ...operands), type));
};

const compareExchange: CustomLowering = (
  { type, operands: [address, expected, replacement], attribute: bits, data },
  b,
) => {
  const wanted = bits < 32 ? b.binary(Op.and, expected, 2 ** bits - 1) : expected;
  const chosen = loop(bits, `cmp${bits === 64 ? "d" : "w"} {0}, {2}\nbne 0, 2f\n`, "{3}", 2);
  return between(b, data as Access, () => resultOf(b, perform(b, chosen, address, wanted, replacement), type));
};

const fenced: CustomLowering = ({ op, type, operands, attribute, data }, b) => {
  const relaxed = internAccess({ ...data as Access, ordering: "monotonic" });
  return between(b, data as Access, () => b.node(op, type, operands, attribute, relaxed), type === none);
};

const fence: CustomLowering = ({ data }, b) => perform(b, (data as Access).ordering === "seq_cst" ? SYNC : LIGHT_SYNC);

export function atomicActions(types: readonly ValueType[]): ActionEntry[] {
  const when = ({ data }: Node): boolean => !["none", "unordered", "monotonic"].includes((data as Access).ordering);
  return [
    actions(update, [Op.atomicRmw], [i32, i64]),
    actions(compareExchange, [Op.cmpxchg], [i32, i64]),
    actions(fenced, [Op.load, Op.zextLoad, Op.sextLoad, Op.store, Op.truncStore], types, { when }),
    actions(fence, [Op.fence], [none]),
    omittingSignalFences(),
  ];
}

/** These instructions take an even register, which has the more significant word, and the next one. */
export function quadwordAtomics(): Legality["atomics"] {
  const found = [def(GENERAL, 7), def(GENERAL, 6)];
  const address = use(GENERAL, 3);
  const expected = [use(GENERAL, 4), use(GENERAL, 5)];
  const stored = [use(GENERAL, 9), use(GENERAL, 8)];
  const compare = "xor 0, 7, 4\nxor 12, 6, 5\nor. 0, 0, 12\nbne 0, 2f";
  return wideAtomics({
    load: form("sync\nlq 6, 0(3)\nlwsync", [...found, address]),
    store: form("sync\nstq 8, 0(3)", [address, ...stored]),
    compareExchange: form(
      `sync\n1:\nlqarx 6, 0, 3\n${compare}\nstqcx. 8, 0, 3\nbne 0, 1b\n2:\nlwsync`,
      [...found, address, ...expected, ...stored],
      SETS_FLAGS,
    ),
  });
}
