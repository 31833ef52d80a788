/**
 * Atomic updates, of 32 and 64 bits. One that gives the old value orders all accesses round it, and came with v3. One
 * with `lock` gives nothing, and orders nothing.
 *
 * @module
 */

import { synchronizes } from "../../core/dag/access.ts";
import { omittingSignalFences } from "../kit/legal.ts";
import {
  type ActionEntry,
  actions,
  address,
  type AtomicAccess,
  type CustomLowering,
  def,
  execute,
  fencingAccesses,
  type Form,
  form,
  i64,
  type Instruction,
  makeAt,
  none,
  Op,
  plainAccess,
  refuse,
  tied,
  use,
} from "../kit/mod.ts";
import type { Version } from "./features.ts";
import { GENERAL, widthsOf } from "./registers.ts";

/** The `targetTraits` of an update that may do without its result. */
interface Update {
  /** It has the update's own operands. */
  readonly locked: Form;
  readonly isRequired: boolean;
}

const SIGNS: Readonly<Record<string, string | undefined>> = { add: "+", and: "&", or: "|", xor: "^" };

const forms = new Map<string, Form>();

function formFor(operation: string, bits: number, view: string, unused: "kept" | "locked" | "required"): Form {
  const key = [operation, bits, view, unused].join();
  if (forms.has(key)) return forms.get(key)!;
  const result = `{0${view}}`;
  const suffix = bits === 64 ? "_64" : "32_32";
  const specs = [def(GENERAL), address(GENERAL), tied(GENERAL)];
  const locked = SIGNS[operation] &&
    form(`lock *(u${bits} *)({1}) ${SIGNS[operation]}= ${result}`, specs);
  const targetTraits = locked && unused !== "kept" ? { locked, isRequired: unused === "required" } : undefined;
  const declared = operation === "cmpxchg"
    ? form(`${result} = cmpxchg${suffix}({1}, ${result}, {5${view}})`, [
      def(GENERAL, 0),
      address(GENERAL),
      use(GENERAL, 0),
      use(GENERAL),
    ])
    : form(
      operation === "xchg"
        ? `${result} = xchg${suffix}({1}, ${result})`
        : `${result} = atomic_fetch_${operation}((u${bits} *)({1}), ${result})`,
      specs,
      { targetTraits },
    );
  forms.set(key, declared);
  return declared;
}

export function atomicActions(version: Version): ActionEntry[] {
  const { hasV3, hasHalves } = version;
  const types = widthsOf(version).map(([type]) => type);
  const tooOld = (what: string, position: number): never =>
    refuse(`Cannot compile ${what}: that needs -mcpu=v3 or later`, position);

  const update: CustomLowering = ({ op, type, operands: [pointer, ...values], attribute: bits, data }, b) => {
    const access = data as AtomicAccess;
    const subtracts = op === Op.atomicRmw && access.operation === "sub";
    const operation = op === Op.cmpxchg ? "cmpxchg" : subtracts ? "add" : access.operation;
    if (!hasV3 && (operation !== "add" || bits < 32)) tooOld(`an atomic ${operation} of ${bits} bits`, b.position);
    if (!(operation in SIGNS || operation.endsWith("xchg"))) return "expand";
    // As with llc, the sum that old kernels have stands for one of any ordering.
    const unused = !hasV3 ? "required" : synchronizes(access) ? "kept" : "locked";
    const inputs = subtracts ? [b.binary(Op.sub, b.constant(type, 0), values[0])] : values;
    const chosen = formFor(operation, bits, bits === 32 && hasHalves ? ":w" : "", unused);
    return execute(b, chosen, type, { fragment: "plainAddress", node: pointer }, ...inputs);
  };

  /** There is no fence, but an update of any word does its work. */
  const fence: CustomLowering = (_, b) => {
    if (!hasV3) tooOld("a fence, or an access that needs one", b.position);
    const slot = b.newSlot(i64, { kind: "local", size: 8, align: 8, offset: 0 });
    const zero = b.constant(i64, 0);
    b.store(zero, slot, plainAccess(8));
    return execute(b, formFor("add", 64, "", "kept"), i64, { fragment: "plainAddress", node: slot }, zero);
  };

  return [
    actions(update, [Op.atomicRmw, Op.cmpxchg], types, { attributes: hasV3 ? [32, 64] : undefined }),
    actions(fence, [Op.fence], [none]),
    omittingSignalFences(),
    fencingAccesses(types, "anything"),
  ];
}

/** An update whose result nothing reads needs to give none. */
export function withoutUnreadResult(instruction: Instruction, isRead: (register: number) => boolean): Instruction {
  const { form, operands, position } = instruction;
  const { locked, isRequired } = form.targetTraits as Partial<Update> ?? {};
  if (locked === undefined) return instruction;
  if (!isRead(operands[0] as number)) return makeAt(position, locked, ...operands);
  return isRequired
    ? refuse("Cannot use the old value of an atomic sum: that needs -mcpu=v3 or later", position)
    : instruction;
}
