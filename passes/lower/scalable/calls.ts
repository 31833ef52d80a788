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

/** A convention's oddities. */
export interface AddressOptions {
  /** Whether each of an argument's members counts as an argument of its own. */
  readonly goesApart?: (argument: Passed<ValueType>) => boolean;
  /** The wider integers that a part's copy has, if it is not stored as it is. */
  readonly storedAs?: (part: ValueType) => ValueType;
}

function typesOf(argument: Passed<Node>): Passed<ValueType> {
  return { ...argument, members: argument.members.map(({ type }) => type) };
}

function apart<Member>(argument: Passed<Member>): Passed<Member>[] {
  return argument.members.map((member) => passed([member]));
}

function bytesOf(members: readonly ValueType[]): number {
  return members.reduce((sum, member) => sum + leastBytes(member), 0);
}

/** The parts lie one after another. */
function placeOf(s: Builder, copy: Node, members: readonly ValueType[], index: number): Place {
  const access = plainAccess(Math.ceil(members[index].element.bits / 8));
  return { address: s.advance(copy, bytesOf(members.slice(0, index))), mask: undefined, access };
}

/** The ABI's entry and calls, with the arguments that the rule picks passed by address. */
export function passingByAddress(
  abi: Abi,
  picks: AddressRule,
  options: AddressOptions = {},
): Pick<Abi, "lowerEntry" | "lowerCall"> {
  const { goesApart = () => false, storedAs = (part) => part } = options;

  function withCopies(b: DagBuilder, site: CallSite, lowering: Lowering): CallSite {
    const isApart = site.arguments.map((argument) => goesApart(typesOf(argument)));
    const pieces = site.arguments.map((argument, i) => isApart[i] ? apart(argument) : [argument]);
    const isCopied = picks(pieces.flat().map(typesOf), lowering);
    if (!isCopied.includes(true)) return site;
    const s = new Builder(b, lowering);
    const all = pieces.flat().map((argument, i) => {
      if (!isCopied[i]) return argument;
      const members = typesOf(argument).members.map(storedAs);
      const copy = s.temporary(bytesOf(members));
      argument.members.forEach((part, k) =>
        storeVector(s, s.resize([part], members[k].element), placeOf(s, copy, members, k))
      );
      return passed([copy]);
    });
    return {
      ...site,
      arguments: all,
      namedCount: site.namedCount && pieces.slice(0, site.namedCount).flat().length,
      tail: false,
    };
  }

  return {
    lowerCall: (b, site, lowering) => abi.lowerCall(b, withCopies(b, site, lowering), lowering),
    lowerEntry(b, parameters, result, lowering, forwardsVarargs): FunctionEntry {
      const s = new Builder(b, lowering);
      const pieces = parameters.map((parameter) => goesApart(parameter) ? apart(parameter) : [parameter]);
      const all = pieces.flat();
      const isCopied = picks(all, lowering);
      const received = all.map((parameter, i) => isCopied[i] ? passed([lowering.pointer]) : parameter);
      const entry = abi.lowerEntry(b, received, result, lowering, forwardsVarargs);
      const values = entry.parameters.map((nodes, i) => {
        if (!isCopied[i]) return nodes;
        const stored = all[i].members.map(storedAs);
        return all[i].members.flatMap(({ element }, k) =>
          s.resize(loadVector(s, stored[k], placeOf(s, nodes[0], stored, k)), element)
        );
      });
      return {
        ...entry,
        parameters: pieces.map(({ length }) => values.splice(0, length).flat()),
        lowerTailCall(site): readonly Node[] | undefined {
          const own = withCopies(b, site, lowering);
          return own.tail && entry.lowerTailCall ? entry.lowerTailCall(own) : abi.lowerCall(b, own, lowering);
        },
      };
    },
  };
}
