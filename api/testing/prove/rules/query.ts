/**
 * Turns a rule, at one choice of types, into a query that is satisfiable just if the rule is wrong.
 *
 * A value is its bits and whether it is poison. A rule is right if, whenever its guard holds and the
 * matched tree has defined behaviour, so has the result, which is the same value unless the tree
 * gave poison. The result must also be well typed. `knownZeros` and `signBits` may give any answer
 * that is true of the value, and other questions any answer at all.
 *
 * `anyext` and `freeze` leave a choice. The result must be right for all of its choices. For the matched
 * tree's we take the result's bits, which can fail a right rule but never pass a wrong one.
 *
 * @module
 */

import { INTEGER_CONDITIONS } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { type Rule, sharesType, type Stage, typeSource } from "../../../../core/pattern/rule.ts";
import {
  ANY_OP,
  type Expression,
  type Query,
  type Term,
  type Tree,
  type Variable,
} from "../../../../core/pattern/term.ts";
import { NotExpressible } from "../../../../core/meaning/bits.ts";
import {
  applyPrimitive,
  atWidth,
  type Integer,
  isTrue,
  known,
  signedInteger,
  unsignedInteger,
  valueOf,
} from "../smt/integers.ts";
import { bitsOf, isShift, poisonOf, undefinedBehaviourOf, type Value } from "../smt/operations.ts";
import { anyOf, call, literal, negate, resize, Script } from "../smt/script.ts";
import { INDEX_WIDTH, movesBits, readerOf, readerThrough } from "../smt/single_bits.ts";
import { isWellTyped, nameOf, type TypedTerm } from "./typings.ts";

export interface Claim {
  /** Declarations and assertions. */
  readonly text: string;
  /** What a counterexample shows: the rule's variables, and the two values. */
  readonly shown: readonly string[];
  /** Assumptions that each make it easier: a shift's count, or a constant that is a power of two. */
  readonly cases: readonly string[];
  readonly ops: ReadonlySet<Op>;
}

interface Choosing extends Value {
  /** The choices that it depends on, each with its width. */
  readonly choices: readonly (readonly [string, number])[];
}

/** Nothing, if the types alone make the guard false. */
export function claimFor(rule: Rule, match: TypedTerm, stage: Stage): Claim | undefined {
  const script = new Script();
  const shown: string[] = [];
  const ops = new Set<Op>();
  const values = new Map<Variable, Choosing>();
  const integers = new Map<Variable, Integer>();
  const answers = new Map<string, Integer>();
  const counts: Value[] = [];
  const constants: Value[] = [];
  /** Reasons for which the side being encoded has no defined behaviour. */
  let failures: string[] = [];
  let powerSign = 0n;

  function unknown({ name }: Variable, width: number): string {
    shown.push(`|${name}|`);
    return script.declare(width, `|${name}|`);
  }

  function operate(term: Tree, type: ValueType, operands: readonly Choosing[], attribute: Integer): Choosing {
    const { op, flags = 0 } = term;
    const choices = operands.flatMap((operand) => operand.choices);
    const choice = (): string => choices[choices.push([script.declare(type.bits), type.bits]) - 1][0];
    const operation = { op, type, operands, attribute, flags, choice };
    const bits = script.define(bitsOf(operation), type.bits);
    failures.push(undefinedBehaviourOf(operation));
    ops.add(op);
    if ((isShift(op) || op === Op.rotl || op === Op.rotr) && !operands[1].bits.startsWith("(_ bv")) {
      counts.push(operands[1]);
    }
    const bitAt = readerThrough(operation) ?? readerOf(bits, type.bits);
    return { type, bits, bitAt, poison: poisonOf(operation, bits), choices };
  }

  function isValidAttribute(op: Op, attribute: Integer, { bits }: ValueType): string {
    const allowed = attributesOf(op, bits);
    const width = Math.max(attribute.width, 9);
    return anyOf(...allowed.map((each) => call("=", atWidth(attribute, width), literal(each, width))));
  }

  function matchAttribute({ op, attribute }: Tree, type: ValueType): Integer {
    if (attribute !== undefined && typeof attribute !== "object") return known(attribute);
    const variable = attribute as Variable | undefined;
    const allowed = attributesOf(op, type.bits);
    if (allowed.length === 1) return known(allowed[0]);
    const value = variable && integers.get(variable) || {
      ...signedInteger(variable ? unknown(variable, 9) : script.declare(9), 9),
      choices: op === Op.sextInReg ? undefined : allowed.map(BigInt),
    };
    script.assume(isValidAttribute(op, value, type));
    if (variable) integers.set(variable, value);
    return value;
  }

  function matchLeaf(term: Term, type: ValueType): Choosing {
    const name = nameOf(term);
    if (term.kind === "fragment") throw new NotExpressible("a fragment");
    if (name === undefined) return leaf(type, literal((term as { value: bigint }).value, type.bits));
    const value = leaf(type, unknown(name, type.bits));
    if (term.kind !== "constant") {
      return { ...value, poison: call("=", unknown({ ...name, name: `${name.name} is poison` }, 1), "#b1") };
    }
    integers.set(name, signedInteger(value.bits, type.bits));
    constants.push(value);
    return value;
  }

  function matchTerm({ term, type, operands }: TypedTerm): Choosing {
    const name = nameOf(term);
    const earlier = name && values.get(name);
    if (earlier && operands.length === 0) return earlier;
    const value = term.kind === "tree" && term.op !== ANY_OP
      ? operate(term, type, operands.map(matchTerm), matchAttribute(term, type))
      : matchLeaf(term, type);
    if (earlier) {
      script.assume(call("and", call("=", earlier.bits, value.bits), call("=", earlier.poison, value.poison)));
    } else if (name) values.set(name, value);
    return earlier ?? value;
  }

  function answer({ question, subject }: Query): Integer {
    const { type, bits, poison } = values.get(subject)!;
    const width = type.bits;
    if (question === "width" || question === "lanes") return known(question === "width" ? width : type.lanes);
    if (question === "isInteger") return known(1);
    if (question !== "knownZeros" && question !== "signBits") return signedInteger(script.declare(16), 16);
    const fact = script.declare(width);
    const zero = literal(0, width);
    if (question === "knownZeros") script.assume(anyOf(poison, call("=", call("bvand", bits, fact), zero)));
    else {
      const rest = call("bvsub", literal(width, width), fact);
      const copies = call("bvashr", bits, rest);
      script.assume(call("bvult", rest, literal(width, width)));
      script.assume(anyOf(poison, call("=", copies, zero), call("=", copies, literal(-1, width))));
    }
    return unsignedInteger(fact, width);
  }

  function evaluate(expression: Expression): Integer {
    if (typeof expression !== "object") return known(expression);
    if (expression.kind === "apply") {
      const { primitive, operands } = expression;
      if (primitive.name === "isPowerOfTwo") powerSign = isNegation(operands[0]) ? -1n : 1n;
      return applyPrimitive(primitive, operands.map(evaluate), script);
    }
    if (expression.kind === "variable") {
      if (!integers.has(expression)) throw new NotExpressible(`the attribute of ${expression.name}`);
      return integers.get(expression)!;
    }
    const key = `${expression.question} ${expression.subject.name}`;
    if (!answers.has(key)) answers.set(key, answer(expression));
    return answers.get(key)!;
  }

  function build(term: Term, type: ValueType): Choosing {
    const illTyped = (): Choosing => {
      failures.push("true");
      return leaf(type, literal(0, type.bits));
    };
    if (term.kind === "fragment") throw new NotExpressible("a fragment");
    if (term.kind === "variable") return values.get(term)!.type === type ? values.get(term)! : illTyped();
    const number = evaluate(term.kind === "constant" ? term.value : term.attribute ?? 0);
    failures.push(number.fault);
    if (term.kind === "constant") return leaf(type, atWidth(number, type.bits));
    const source = typeSource(term.operands.filter((_, i) => !sharesType(term.op, i)));
    const from = source === undefined ? type : "id" in source ? source : values.get(source)!.type;
    if (!isWellTyped(term.op, type, from, stage)) return illTyped();
    failures.push(negate(isValidAttribute(term.op, number, type)));
    return operate(
      term,
      type,
      term.operands.map((each, i) => build(each, sharesType(term.op, i) ? type : from)),
      number,
    );
  }

  const before = matchTerm(match);
  const width = before.type.bits;
  const wasUndefined = anyOf(...failures);
  const guard = evaluate(rule.when ?? 1);
  if (valueOf(guard) === 0n) return undefined;
  failures = [];
  const after = build(rule.to, before.type);
  for (const choice of before.choices.filter((each) => !after.choices.includes(each))) {
    script.assume(call("=", choice[0], resize(after.bits, width, choice[1], "zero")));
  }
  const index = script.declare(INDEX_WIDTH);
  const isOther = (counts.length > 1 || ops.has(Op.sextInReg)) && match.term.kind === "tree" && movesBits(match.term.op)
    ? call(
      "and",
      call("bvult", index, literal(width, INDEX_WIDTH)),
      call("xor", before.bitAt(index), after.bitAt(index)),
    )
    : call("distinct", before.bits, after.bits);
  const differs = call("and", negate(before.poison), anyOf(after.poison, isOther));
  const isWrong = call("and", isTrue(guard), negate(wasUndefined), anyOf(...failures, differs));
  script.assume(anyOf(guard.fault, isWrong));
  for (const [name, { bits }] of [["before", before], ["after", after]] as const) {
    script.assume(call("=", unknown({ kind: "variable", name }, width), bits));
  }
  const cases = powerSign && constants.length
    ? casesOf(constants[0], (count) => powerSign << count)
    : counts.slice(0, 1).flatMap((value) => casesOf(value, (count) => count));
  return { text: script.lines.join("\n"), shown, cases, ops };
}

function leaf(type: ValueType, bits: string): Choosing {
  return { type, bits, bitAt: readerOf(bits, type.bits), poison: "false", choices: [] };
}

function attributesOf(op: Op, width: number): readonly number[] {
  if (op === Op.setcc) return INTEGER_CONDITIONS;
  if (op === Op.sextInReg) return Array.from({ length: width - 1 }, (_, i) => i + 1);
  return op === Op.ctlz || op === Op.cttz ? [0, 1] : [0];
}

function isNegation(expression: Expression): boolean {
  return typeof expression === "object" && expression.kind === "apply" && expression.primitive.name === "minus";
}

/** One for each number below the width. */
function casesOf({ bits, type }: Value, valueFor: (count: bigint) => bigint): string[] {
  return Array.from({ length: type.bits }, (_, count) => call("=", bits, literal(valueFor(BigInt(count)), type.bits)));
}
