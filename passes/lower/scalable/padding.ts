/**
 * Scalable vectors that cross a call in longer parts than they are held in. The lanes past their own may be anything.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { holdsScalable, type Type } from "../../../core/ir/type.ts";
import type { Abi, CallSite, FunctionEntry, Lowering, Passed } from "../../../core/target/target.ts";
import { Builder } from "./builder.ts";
import { partTypes, times } from "./parts.ts";

/** The type of the parts in which a whole vector is passed. */
export type PartRule = (whole: ValueType) => ValueType;

type Calls = Pick<Abi, "lowerEntry" | "lowerCall">;

/** The types of one vector's parts, as it is held and as it is passed. They are the same for anything else. */
interface Cuts {
  readonly held: readonly ValueType[];
  readonly passed: readonly ValueType[];
}

class Padder {
  readonly #s: Builder;

  constructor(b: DagBuilder, private readonly lowering: Lowering, private readonly rule: PartRule) {
    this.#s = new Builder(b, lowering);
  }

  #cutsOf(type: Type): Cuts[] {
    if (type.kind === "struct") return type.fields.flatMap((field) => this.#cutsOf(field));
    if (type.kind === "array") return times(type.length, () => this.#cutsOf(type.element)).flat();
    const held = partTypes(type, this.lowering);
    if (type.kind !== "scalable") return [{ held, passed: held }];
    const part = this.rule(this.lowering.layout.valueType(type));
    return [{ held, passed: times(Math.ceil(type.length / part.leastLanes), () => part) }];
  }

  types(value: Passed<ValueType>): Passed<ValueType> {
    if (!value.type || !holdsScalable(value.type)) return value;
    return { ...value, members: this.#cutsOf(value.type).flatMap(({ passed }) => passed) };
  }

  /** Cuts a value's members in the other way. */
  recut(type: Type | undefined, members: readonly Node[], to: keyof Cuts): readonly Node[] {
    if (!type || !holdsScalable(type)) return members;
    const rest = [...members];
    return this.#cutsOf(type).flatMap((cuts) => {
      const parts = rest.splice(0, cuts[to === "held" ? "passed" : "held"].length);
      const [{ leastLanes }, { length }] = [cuts[to][0], cuts[to]];
      while (parts.length * parts[0].type.leastLanes < length * leastLanes) parts.push(parts.at(-1)!);
      return this.#s.recut(parts, leastLanes).slice(0, length);
    });
  }

  call(site: CallSite, lower: (site: CallSite) => readonly Node[] | undefined): readonly Node[] | undefined {
    const all = site.arguments.map((each) => ({ ...each, members: this.recut(each.type, each.members, "passed") }));
    const results = lower({ ...site, arguments: all, result: this.types(site.result) });
    return results && this.recut(site.result.type, results, "held");
  }
}

/** The ABI's entry and calls, with each scalable vector in the parts that the rule says. */
export function passingPadded(abi: Calls, rule: PartRule): Calls {
  return {
    lowerCall: (b, site, lowering) =>
      new Padder(b, lowering, rule).call(site, (padded) => abi.lowerCall(b, padded, lowering)),
    lowerEntry(b, parameters, result, lowering, forwardsVarargs): FunctionEntry {
      const padder = new Padder(b, lowering, rule);
      const received = parameters.map((parameter) => padder.types(parameter));
      const entry = abi.lowerEntry(b, received, padder.types(result), lowering, forwardsVarargs);
      return {
        ...entry,
        parameters: entry.parameters.map((members, i) => padder.recut(parameters[i].type, members, "held")),
        lowerReturn: (members) => entry.lowerReturn(padder.recut(result.type, members, "passed")),
        lowerTailCall: entry.lowerTailCall && ((site) => padder.call(site, entry.lowerTailCall!)),
      };
    },
  };
}
