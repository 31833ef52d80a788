/**
 * A tile is a machine node: a pattern laid over part of the DAG. This file compiles a pattern's
 * outputs into the closure that emits a tile's instructions.
 *
 * @module
 */

import { constantLanes, type Node, type OwnPatterns, variantOf } from "../../core/dag/dag.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { storeBytes } from "../../core/dag/value_type.ts";
import { type Displacement, NO_SLOT, type Operand, type PoolConstant } from "../../core/machine/code.ts";
import type { Form, OperandSpec, RegisterOperand } from "../../core/machine/form.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import {
  compileExpression,
  compileNumber,
  nodeAt,
  type Path,
  pathOf,
  type UseCounts,
} from "../../core/pattern/evaluate.ts";
import { compileMatcher, type Matcher, type Variant } from "../../core/pattern/matcher.ts";
import type { AddressOutput, Emit, Output, Pattern } from "../../core/pattern/pattern.ts";
import type { Expression, Term, Variable } from "../../core/pattern/term.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";
import { listFrom, listOf, NO_ITEMS } from "../../core/support/tables.ts";

export interface Tile {
  readonly template: TileTemplate;
  readonly root: Node;
  /** One for each of the variant's fragments. */
  readonly fragments: readonly Tile[];
}

/** Where a tile's instructions go. */
export interface Sink extends UseCounts {
  /** `anywhere`: the use is fixed or tied, so the value is copied into place from wherever it is. */
  registerOf(node: Node, anywhere: boolean): Register;
  newRegister(registers: RegisterClass): Register;
  append(form: Form, operands: readonly Operand[]): void;
}

interface Address {
  readonly base: Register;
  readonly index: Register;
  readonly displacement: Displacement;
}

type Producer<T = Register | bigint | Address> = (tile: Tile, sink: Sink) => T;

/** Gives the operand at an index, or the three of an address that start there. */
interface Filler {
  readonly at: number;
  readonly isAddress: boolean;
  /** Most operands are an input's register, and need only its `path`, and `anywhere` as for `Sink.registerOf`. */
  readonly produce: Producer<Operand | Address> | undefined;
  readonly path: Path;
  readonly anywhere: boolean;
}

export interface TileTemplate {
  readonly variant: Variant<Pattern>;
  /** The nodes that it reads from registers. */
  readonly inputs: readonly Path[];
  readonly produce: Producer;
  // The rest is worked out here because it is asked of every tile.
  /** The variant's `interior`, and its `fragments`. */
  readonly interior: readonly Path[];
  readonly fragments: Variant<Pattern>["fragments"];
  /** Whether its root is an operation, which it covers when it is laid as a fragment. */
  readonly computesRoot: boolean;
  /** Whether it has no instruction, and only passes on the register of its one input. */
  readonly isAlias: boolean;
  /** Whether its last instruction writes its result over an input, and so needs a copy of one that lives on. */
  readonly overwritesInput: boolean;
}

/** The node as patterns see it. Only one that no pattern has matched is worth asking about. */
export function asSelected(node: Node): Node {
  return variantOf(node, { op: OPS[node.op].selectedAs });
}

const ownMatchers = new WeakMap<OwnPatterns, Matcher<TileTemplate>>();

/** The matcher of a node that brings its own patterns. Only one that no other pattern has matched is worth asking about. */
export function ownMatcher({ op, data }: Node): Matcher<TileTemplate> | undefined {
  if (op !== Op.instruction && op !== Op.effectInstruction) return undefined;
  const own = data as OwnPatterns;
  if (!ownMatchers.has(own)) ownMatchers.set(own, compileMatcher(own.patterns, compileTemplate));
  return ownMatchers.get(own);
}

export const DISPLACED = "displaced";

/** The address that a fragment gives, some bytes further on. */
export function displaced(fragment: Variable, offset: Expression): AddressOutput {
  return { kind: "address", base: fragment, offset, mode: DISPLACED };
}

function movedBy(address: Producer<Address>, bytes: Producer<number>): Producer<Address> {
  return (tile, sink) => {
    const { base, index, displacement: { offset, scale, symbol, constant, slot, mode } } = address(tile, sink);
    return {
      base,
      index,
      displacement: { offset: offset + bytes(tile, sink), scale, symbol, constant, slot, mode },
    };
  };
}

export function compileTemplate(variant: Variant<Pattern>): TileTemplate {
  const { entry, bindings, fragments, interior } = variant;
  const inputs: Path[] = [];

  function fragmentValue(output: Output): Producer | undefined {
    const index = fragments.findIndex(({ name }) => name === output);
    return index < 0 ? undefined : ({ fragments }, sink) => fragments[index].template.produce(fragments[index], sink);
  }

  function register(output: Output, anywhere = false): Producer<Register> {
    if (!isVariable(output)) return instruction(output as Emit);
    const fragment = fragmentValue(output);
    if (fragment) return fragment as Producer<Register>;
    const path = input(output);
    return (tile, sink) => sink.registerOf(nodeAt(tile.root, path), anywhere);
  }

  function input(variable: Variable): Path {
    const path = pathOf(variable, bindings);
    if (!inputs.includes(path)) inputs.push(path);
    return path;
  }

  function value(output: Output): Producer<bigint> {
    const fragment = fragmentValue(output);
    if (fragment) return fragment as Producer<bigint>;
    const evaluate = compileExpression(output as Expression, bindings);
    return (tile, sink) => evaluate(tile.root, sink);
  }

  function number(output: Output): Producer<number> {
    const fragment = fragmentValue(output);
    if (fragment) return (tile, sink) => Number(fragment(tile, sink));
    const evaluate = compileNumber(output as Expression, bindings);
    return (tile, sink) => evaluate(tile.root, sink);
  }

  function address(output: Output): Producer<Address> {
    if (isVariable(output)) {
      return fragmentValue(output) as Producer<Address> ?? address({ kind: "address", symbol: output });
    }
    const parts = output as AddressOutput;
    const mode = parts.mode ?? "";
    if (mode === DISPLACED) return movedBy(address(parts.base!), number(parts.offset!));
    const base = parts.base && register(parts.base);
    const index = parts.index && register(parts.index);
    const scale = parts.scale === undefined ? undefined : number(parts.scale);
    const offset = parts.offset === undefined ? undefined : number(parts.offset);
    const symbolPath = parts.symbol && pathOf(parts.symbol, bindings);
    const slotPath = parts.base && isVariable(parts.base) && !parts.symbol ? pathOf(parts.base, bindings) : undefined;
    return (tile, sink) => {
      const baseNode = slotPath === undefined ? undefined : nodeAt(tile.root, slotPath);
      const slot = baseNode?.op === Op.slot ? baseNode.attribute : NO_SLOT;
      const named = symbolPath === undefined ? undefined : nodeAt(tile.root, symbolPath);
      const isSymbol = named?.op === Op.symbol;
      return {
        base: base && slot === NO_SLOT ? base(tile, sink) : NO_REGISTER,
        index: index ? index(tile, sink) : NO_REGISTER,
        displacement: {
          offset: (offset ? offset(tile, sink) : 0) + (isSymbol ? named.attribute : 0),
          scale: scale ? scale(tile, sink) : 1,
          symbol: isSymbol ? named.data as LinkSymbol : undefined,
          constant: named && !isSymbol ? poolConstant(named, parts.isBigEndian) : undefined,
          slot,
          mode,
        },
      };
    };
  }

  function instruction({ form, inputs: given }: Emit): Producer<Register> {
    const specs = form.operands;
    const defs = listOf<RegisterClass>(0);
    const fillers = listOf<Filler>(0);
    let next = 0;
    for (let at = 0; at < specs.length; at++) {
      const spec = specs[at];
      const isAddress = at + 2 < specs.length && specs[at + 2].kind === "displacement";
      if (spec.kind === "def" || spec.kind === "earlyDef") defs.push(spec.class);
      else if (spec.kind === "block" || spec.kind === "table") fillers.push(produced(at, false, () => 0));
      else if (next === given.length) {
        throw new Error(`Cannot compile a pattern: ${form.template.quoted} lacks an input`);
      } else {
        fillers.push(isAddress ? produced(at, true, address(given[next])) : filler(at, spec, given[next]));
        next++;
        if (isAddress) at += 2;
      }
    }
    return emitter(form, listFrom(defs), listFrom(fillers));
  }

  function filler(at: number, spec: OperandSpec, output: Output): Filler {
    if (spec.kind !== "use" || !isVariable(output) || fragmentValue(output)) {
      return produced(at, false, operand(spec, output));
    }
    return { at, isAddress: false, produce: undefined, path: input(output), anywhere: takesFromAnywhere(spec) };
  }

  function operand(spec: OperandSpec, output: Output): Producer<Operand> {
    if (spec.kind === "use") return register(output, takesFromAnywhere(spec));
    if (spec.kind !== "symbol") return spec.kind === "immediate" ? value(output) : number(output);
    const produce = address(output);
    return (tile, sink) => produce(tile, sink).displacement;
  }

  function any(output: Output): Producer {
    if (isVariable(output)) {
      return fragmentValue(output) ?? (namesValue(entry.match, output) ? value(output) : register(output));
    }
    if (typeof output !== "object") return value(output);
    return output.kind === "emit" ? instruction(output) : output.kind === "address" ? address(output) : value(output);
  }

  const produce = entry.outputs.map(any).reduce(
    (first, second) => (tile, sink) => (first(tile, sink), second(tile, sink)),
  );
  const last = entry.outputs[entry.outputs.length - 1];
  return {
    variant,
    inputs: inputs.length === 0 ? NO_ITEMS : listFrom(inputs),
    produce,
    interior: interior.length === 0 ? NO_ITEMS : listFrom(interior),
    fragments: fragments.length === 0 ? NO_ITEMS : listFrom(fragments),
    computesRoot: entry.match.kind === "tree" && entry.match.operands.length > 0,
    isAlias: inputs.length === 1 && entry.outputs.length === 1 && isVariable(last),
    overwritesInput: typeof last === "object" && last.kind === "emit" && last.form.operands.some(isTied),
  };
}

function produced(at: number, isAddress: boolean, produce: Producer<Operand | Address>): Filler {
  return { at, isAddress, produce, path: 0, anywhere: false };
}

/** Emits one instruction, and gives its first result. */
function emitter(form: Form, defs: readonly RegisterClass[], fillers: readonly Filler[]): Producer<Register> {
  const count = form.operands.length;
  return (tile, sink) => {
    const operands = listOf<Operand>(count);
    for (let i = 0; i < defs.length; i++) operands[i] = sink.newRegister(defs[i]);
    for (let i = 0; i < fillers.length; i++) {
      const { at, isAddress, produce, path, anywhere } = fillers[i];
      if (produce === undefined) operands[at] = sink.registerOf(nodeAt(tile.root, path), anywhere);
      else if (!isAddress) operands[at] = produce(tile, sink) as Operand;
      else {
        const { base, index, displacement } = produce(tile, sink) as Address;
        operands[at] = base;
        operands[at + 1] = index;
        operands[at + 2] = displacement;
      }
    }
    sink.append(form, operands);
    return defs.length > 0 ? operands[0] as Register : NO_REGISTER;
  };
}

function isTied(spec: OperandSpec): boolean {
  return spec.kind === "use" && spec.tiedTo >= 0;
}

export function takesFromAnywhere(use: RegisterOperand): boolean {
  return use.fixed !== NO_REGISTER || use.tiedTo >= 0;
}

function isVariable(output: Output): output is Variable {
  return typeof output === "object" && output.kind === "variable";
}

/** Whether the tree binds the variable to a constant or an attribute. */
export function namesValue(term: Term, variable: Variable): boolean {
  if (term.kind === "constant") return term.value === variable;
  return term.kind === "tree" &&
    (term.attribute === variable || term.operands.some((each) => namesValue(each, variable)));
}

function poolConstant(node: Node, isBigEndian = false): PoolConstant {
  const width = node.type.bits;
  const lanes = constantLanes(node)!;
  const bits = (isBigEndian ? lanes.reverse() : lanes).reduceRight(
    (high, lane) => high << BigInt(width) | BigInt.asUintN(width, lane),
    0n,
  );
  return { bits, bytes: nextPowerOfTwo(storeBytes(node.type)) };
}
