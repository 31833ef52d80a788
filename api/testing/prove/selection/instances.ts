/**
 * Every way in which a pattern can match integers: a type and an attribute for each node of its tree.
 *
 * The shapes of the shared operations are those that legalization may leave. A target's own come with their meanings.
 *
 * @module
 */

import { INTEGER_CONDITIONS } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Family, Op, OPS } from "../../../../core/dag/op.ts";
import { i1, none, totalBits, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { DataLayout } from "../../../../core/ir/layout.ts";
import type { Meanings } from "../../../../core/meaning/meanings.ts";
import type { Output, Pattern } from "../../../../core/pattern/pattern.ts";
import { ANY_OP, ownType, type Term, type Tree, type Variable } from "../../../../core/pattern/term.ts";
import { NO_POSITION } from "../../../../core/support/refusal.ts";
import type { Legality } from "../../../../core/target/legality.ts";
import type { Target } from "../../../../core/target/target.ts";
import { actionOf, booleanType, legalIntegers } from "../../../../passes/legalize/actions.ts";
import { BRANCH_AFTER } from "../../../../passes/select/branch_after.ts";
import { possibleSamples, sampleNode } from "../../../../passes/select/check/samples.ts";
import { decide, type Typing, Typings } from "../../../../passes/select/check/typings.ts";

/** A node of a pattern's tree, with all that is fixed before values are. */
export interface Typed {
  readonly term: Term;
  /** Missing below an operation whose shapes nobody gave. */
  readonly type: ValueType | undefined;
  /** Missing for a leaf. */
  readonly attribute: number | undefined;
  readonly operands: readonly Typed[];
}

export interface Instance {
  readonly root: Typed;
  readonly types: Typing["types"];
  /** The variables that stand for attributes, and the constants that have been fixed. */
  readonly known: ReadonlyMap<Variable, bigint>;
}

/** Stands for every attribute of an operation that has `attributeBits`. */
export const ANY_ATTRIBUTE = -0x80000000;

const REDUCTIONS = [Op.add, Op.mul, Op.and, Op.or, Op.xor, Op.smin, Op.smax, Op.umin, Op.umax];

export function nodesOf(typed: Typed): Typed[] {
  return [typed, ...typed.operands.flatMap(nodesOf)];
}

/** The shapes and attributes for which `checkTarget` has no samples, since no target needs a pattern for each. */
function rarerSamples(legality: Legality, pointer: ValueType): Node[] {
  const types = [...legality.classes.keys()].filter(({ kind }) => kind === "integer");
  const scalars = legalIntegers(legality);
  const index = sampleNode(Op.constant, pointer, [], 0, 1n);
  const underMasks = (type: ValueType, mask: ValueType): Node[] =>
    !legality.classes.has(mask) ? [] : [
      ...INTEGER_CONDITIONS.map((condition) => sampleNode(Op.setcc, mask, [type, type], condition)),
      sampleNode(Op.select, type, [mask, type, type]),
    ];
  const optional = types.flatMap((type) => [
    ...type.lanes && type.bits > 1 ? underMasks(type, vector(type.lanes, i1)) : [],
    ...Array.from({ length: type.bits - 1 }, (_, i) => sampleNode(Op.sextInReg, type, [type], i + 1)),
    ...[Op.ctlz, Op.cttz].map((op) => sampleNode(op, type, [type], 1)),
    ...scalars.filter(({ bits }) => type.lanes && bits >= type.bits).flatMap((lane) => [
      ...REDUCTIONS.map((op) => sampleNode(Op.reduce, lane, [type], op)),
      sampleNode(Op.extractElement, lane, [type, index]),
      sampleNode(Op.insertElement, type, [type, lane, index]),
      sampleNode(Op.splat, type, [lane]),
    ]),
  ]);
  return [
    ...optional.filter((node) => {
      const action = actionOf(legality, node);
      return action === "legal" || typeof action === "function";
    }),
    ...types.filter(({ lanes }) => lanes).map((type) => sampleNode(Op.vectorConstant, type)),
    sampleNode(BRANCH_AFTER, none, [booleanType(legality), none]),
  ];
}

/** A node of each shape, and the attributes that it can have. */
function ownSamples({ operations = {} }: Meanings, { classes }: Legality): [Node, readonly number[]][] {
  return OPS.flatMap(({ name, family }, op) =>
    (family === Family.custom ? operations[name]?.shapes ?? [] : [])
      .filter(({ type, operands }) => [type, ...operands].every((each) => classes.has(each)))
      .map(({ type, operands, attributes = [0] }): [Node, readonly number[]] => [
        sampleNode(op, type, operands),
        operations[name]!.attributeBits ? [ANY_ATTRIBUTE] : attributes,
      ])
  );
}

function asksOfNodes(output: Output | undefined): boolean {
  if (typeof output !== "object" || output.kind === "variable") return false;
  if (output.kind === "address") return [output.base, output.index, output.scale, output.offset].some(asksOfNodes);
  return output.kind === "query" || (output.kind === "emit" ? output.inputs : output.operands).some(asksOfNodes);
}

const shapeKey = (op: Op, types: readonly (ValueType | undefined)[]): string =>
  `${op} ${types.map((each) => each?.id)}`;

export class Instances {
  readonly layout: DataLayout;
  readonly #typings: Typings;
  readonly #attributes = new Map<string, readonly number[]>();

  constructor(readonly target: Target, private readonly meanings: Meanings) {
    const { legality } = target;
    this.layout = new DataLayout(target.dataLayout, NO_POSITION);
    const pointer = this.layout.pointer();
    const shared = [...possibleSamples(legality, pointer), ...rarerSamples(legality, pointer)];
    const samples = [...shared.map((node) => [node, [node.attribute]] as const), ...ownSamples(meanings, legality)];
    this.#typings = new Typings(samples.map(([node]) => node));
    for (const [{ op, type, operands }, attributes] of samples) {
      const key = shapeKey(op, [type, ...operands.map((each) => each.type)]);
      this.#attributes.set(key, [...new Set([...this.#attributes.get(key) ?? [], ...attributes])]);
    }
  }

  /**
   * Those with a root of this type that the guard does not rule out. Of the typings that differ only in lanes that nothing
   * looks at, which pose the same questions, the first will do.
   */
  of(pattern: Pattern, type: ValueType): Instance[] {
    const mayLook = [pattern.when, ...pattern.outputs].some(asksOfNodes);
    const seen = new Set<string>();
    const isFresh = ({ match }: Typing): boolean => {
      const key = this.#withoutIgnoredLanes(pattern.match, match);
      return !seen.has(key) && Boolean(seen.add(key));
    };
    return this.#typings.of(pattern, type).filter((typing) => mayLook || isFresh(typing)).flatMap(({ match, types }) =>
      this.#withAttributes(pattern.match, match, new Map())
        .filter(([, known]) => decide(pattern.when ?? 1, types, known) !== 0n)
        .map(([root, known]) => ({ root, types, known }))
    );
  }

  /** A typed term's types and attributes as text. A fragment keeps its type, at which its patterns must be proved. */
  #withoutIgnoredLanes(term: Term, typed: Term, isIgnored = false): string {
    const type = ownType(typed);
    if (term.kind !== "tree" || term.operands.length === 0) {
      return isIgnored && term.kind === "variable" && type?.lanes ? `${type.kind}${totalBits(type)}` : `${type?.name}`;
    }
    const below = (typed as Tree).operands;
    const { ignoresLanes } = this.meanings.operations?.[OPS[term.op].name] ?? {};
    const attributes = this.#attributes.get(shapeKey(term.op, [type, ...below.map(ownType)]));
    const operands = term.operands.map((each, i) => this.#withoutIgnoredLanes(each, below[i], ignoresLanes));
    return `${type?.name} ${attributes} (${operands})`;
  }

  /** `typed` is the term as its typing has it. */
  #withAttributes(term: Term, typed: Term, known: Instance["known"]): [Typed, Instance["known"]][] {
    const type = ownType(typed);
    if (term.kind !== "tree" || term.op === ANY_OP || OPS[term.op].family === Family.leaf) {
      return [[{ term, type, attribute: undefined, operands: [] }, known]];
    }
    const below = (typed as Tree).operands;
    const variable = typeof term.attribute === "object" ? term.attribute as Variable : undefined;
    const fixed = variable ? known.get(variable) : term.attribute;
    const possible = this.#attributes.get(shapeKey(term.op, [type, ...below.map(ownType)])) ?? [Number(fixed ?? 0)];
    const attributes = possible.includes(ANY_ATTRIBUTE) && fixed !== undefined
      ? [Number(fixed)]
      : possible.filter((each) => fixed === undefined || Number(fixed) === each);
    const knowing = (attribute: number): Instance["known"] =>
      variable && attribute !== ANY_ATTRIBUTE ? new Map(known).set(variable, BigInt(attribute)) : known;
    return attributes.flatMap((attribute) =>
      term.operands.reduce<[Typed, Instance["known"]][]>(
        (partial, operand, i) =>
          partial.flatMap(([node, soFar]) =>
            this.#withAttributes(operand, below[i], soFar).map((
              [next, all],
            ): [Typed, Instance["known"]] => [{ ...node, operands: [...node.operands, next] }, all])
          ),
        [[{ term, type, attribute, operands: [] }, knowing(attribute)]],
      )
    );
  }
}
