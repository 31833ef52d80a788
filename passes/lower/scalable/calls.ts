/**
 * Scalable arguments that find no registers, and go as the address of a copy.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import type { Abi, CallSite, FunctionEntry, Lowering, Passed } from "../../../core/target/target.ts";
import { Builder } from "./builder.ts";
import { loadVector, type Place, storeVector } from "./memory.ts";
import { leastBytes } from "./parts.ts";

/** Says which arguments go by address. */
export type AddressRule = (all: readonly Passed<ValueType>[], lowering: Lowering) => readonly boolean[];

function bytesOf(members: readonly ValueType[]): number {
  return members.reduce((sum, member) => sum + leastBytes(member), 0);
}

/** The parts lie one after another. */
function placeOf(s: Builder, copy: Node, members: readonly ValueType[], index: number): Place {
  const access = plainAccess(Math.ceil(members[index].element.bits / 8));
  return { address: s.advance(copy, bytesOf(members.slice(0, index))), mask: undefined, access };
}

function withCopies(b: DagBuilder, site: CallSite, rule: AddressRule, lowering: Lowering): CallSite {
  const types = site.arguments.map(({ members }) => members.map(({ type }) => type));
  const isCopied = rule(site.arguments.map((argument, i) => ({ ...argument, members: types[i] })), lowering);
  if (!isCopied.includes(true)) return site;
  const s = new Builder(b, lowering);
  const all = site.arguments.map((argument, i) => {
    if (!isCopied[i]) return argument;
    const copy = s.temporary(bytesOf(types[i]));
    argument.members.forEach((part, k) => storeVector(s, [part], placeOf(s, copy, types[i], k)));
    return passed([copy]);
  });
  return { ...site, arguments: all, tail: false };
}

/** The ABI's entry and calls, with the arguments that the rule picks passed by address. */
export function passingByAddress(abi: Abi, rule: AddressRule): Pick<Abi, "lowerEntry" | "lowerCall"> {
  return {
    lowerCall: (b, site, lowering) => abi.lowerCall(b, withCopies(b, site, rule, lowering), lowering),
    lowerEntry(b, parameters, result, lowering, forwardsVarargs): FunctionEntry {
      const s = new Builder(b, lowering);
      const isCopied = rule(parameters, lowering);
      const received = parameters.map((parameter, i) => isCopied[i] ? passed([lowering.pointer]) : parameter);
      const entry = abi.lowerEntry(b, received, result, lowering, forwardsVarargs);
      return {
        ...entry,
        parameters: entry.parameters.map((nodes, i) => {
          const { members } = parameters[i];
          return isCopied[i]
            ? members.flatMap((type, k) => loadVector(s, type, placeOf(s, nodes[0], members, k)))
            : nodes;
        }),
        lowerTailCall(site): readonly Node[] | undefined {
          const own = withCopies(b, site, rule, lowering);
          return own.tail && entry.lowerTailCall ? entry.lowerTailCall(own) : abi.lowerCall(b, own, lowering);
        },
      };
    },
  };
}
