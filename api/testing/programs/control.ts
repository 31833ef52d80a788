/**
 * Random control flow that always ends: branches, switches, loops, and tangles with several entries.
 *
 * @module
 */

import { i32, i8, integer, type ValueType } from "../../../core/dag/value_type.ts";
import { compare, condition } from "./integers.ts";
import { expression, operand, variable } from "./operands.ts";
import { scoped, statements } from "./statements.ts";
import { literal, type Value } from "./values.ts";
import type { Join, ProgramWriter } from "./writer.ts";

/** The types of a block's phis. */
export function carriedTypes(w: ProgramWriter): ValueType[] {
  if (w.dice.oneIn(10)) return new Array<ValueType>(4 + w.dice.below(12)).fill(w.draft.type().element);
  return w.dice.some(1, w.dice.pick([1, 2, 3]), () => w.draft.type());
}

export function valuesFor(w: ProgramWriter, phis: readonly Value[]): Value[] {
  return phis.map(({ type }) => operand(w, type));
}

/** Fills a block of its own, which ends by going to `join`. */
function arm(w: ProgramWriter, label: string, join: Join): void {
  w.open(label);
  const values = scoped(w, () => {
    statements(w, w.dice.below(3));
    return valuesFor(w, join.phis);
  });
  w.write(`br ${w.edgeTo(join, values)}`);
}

/** `terminator` gets a function that gives an edge to arm `i`. Arm 0 may be the join itself. */
function fork(w: ProgramWriter, count: number, terminator: (edge: (i: number) => string) => string): void {
  const join = w.newJoin(carriedTypes(w));
  const direct = w.dice.oneIn(2) ? valuesFor(w, join.phis) : undefined;
  const labels = Array.from({ length: count }, () => w.label());
  w.write(terminator((i) => i === 0 && direct ? w.edgeTo(join, direct) : `label %${labels[i]}`));
  for (const label of labels.slice(direct ? 1 : 0)) arm(w, label, join);
  w.openJoin(join);
}

export function branch(w: ProgramWriter): void {
  fork(w, 2, (edge) => `br ${condition(w)}, ${edge(0)}, ${edge(1)}`);
}

/** Its output is its input. Only the first arm runs, but the others must get the output too. */
export function jumpFromAssembly(w: ProgramWriter): void {
  const count = 2 + w.dice.below(3);
  const input = operand(w, i32);
  fork(w, count, (edge) => {
    const output = w.fresh(i32);
    const others = Array.from({ length: count - 1 }, (_, i) => edge(i + 1));
    const constraints = ["=r", "0", ...others.map(() => "!i")];
    w.pool.push(output);
    return `${output.name} = callbr i32 asm "", "${constraints}"(${input}) to ${edge(0)} [${others.join(", ")}]`;
  });
}

export function switchOn(w: ProgramWriter): void {
  const { dice } = w;
  const count = 2 + dice.below(4);
  const type = integer(dice.pick([32, 32, 8, 16, 64]));
  const step = dice.pick([1, 1, 3, 13]);
  const first = dice.pick([0, 0, 5, -4]);
  const scaled = w.binary("mul", w.binary("and", variable(w, type), literal(type, 15)), literal(type, step));
  const value = w.binary("add", scaled, literal(type, first));
  fork(w, count, (edge) => {
    const cases = Array.from(
      { length: count + dice.below(10) },
      (_, i) => `${literal(type, first + i * step)}, ${edge(i < count ? i : dice.below(count))}`,
    );
    return `switch ${value}, ${edge(0)} [${cases.join(" ")}]`;
  });
}

/** What the phis get on the next trip: new values, or each other's. */
function nextValues(w: ProgramWriter, phis: readonly Value[]): Value[] {
  return phis.map((phi) => {
    if (w.dice.oneIn(4) || w.draft.isSpent && phis.length > 2) return variable(w, phi.type);
    // As the latest value of its type, the phi is the likeliest operand of its own successor.
    const at = w.pool.push(phi) - 1;
    const next = expression(w, phi.type);
    w.pool.splice(at, 1);
    return next;
  });
}

/** Counts up or down, at most four times. It is tested at the bottom, and may also be left from the middle. */
export function loop(w: ProgramWriter): void {
  const { dice } = w;
  const type = integer(dice.pick([32, 64, 32, 8, 16]));
  const trips = dice.oneIn(3) ? literal(type, 1 + dice.below(4)) : w.binary("and", variable(w, type), literal(type, 3));
  const step = dice.pick([1, -1]);
  const [start, end] = step > 0 ? [literal(type, 0), trips] : [trips, literal(type, 0)];
  const header = w.newJoin([type, ...carriedTypes(w)]);
  const [counter, ...carried] = header.phis;
  const exit = w.newJoin(carried.map(({ type }) => type));
  w.write(`br ${w.edgeTo(header, [start, ...valuesFor(w, carried)])}`);

  const next = scoped(w, () => {
    w.openJoin(header);
    counter.isUsed = true;
    statements(w, dice.below(3));
    if (dice.oneIn(3)) {
      const rest = w.label();
      w.write(`br ${condition(w)}, ${w.edgeTo(exit, carried)}, label %${rest}`);
      w.open(rest);
      statements(w, dice.below(2));
    }
    return nextValues(w, carried);
  });
  const counted = w.binary("add", counter, literal(type, step));
  const again = compare(w, step > 0 ? "slt" : "sgt", counted, end);
  w.write(`br ${again}, ${w.edgeTo(header, [counted, ...next])}, ${w.edgeTo(exit, dice.oneIn(4) ? carried : next)}`);
  w.openJoin(exit);
}

/** An interpreter: a loop round a switch that is wide enough for its handlers to get copies of the dispatch. */
export function interpret(w: ProgramWriter): void {
  const { dice } = w;
  const fetch = w.newJoin([i32, i32]);
  const latch = w.newJoin([i32]);
  const exit = w.newJoin([i32]);
  const [code, state] = fetch.phis;
  w.write(`br ${w.edgeTo(fetch, [w.binary("and", variable(w, i32), literal(i32, 0xfffff)), operand(w, i32)])}`);
  w.openJoin(fetch);
  const labels = Array.from({ length: 26 }, () => w.label());
  const opcode = w.binary("and", code, literal(i32, 31));
  const cases = labels.map((label, i) => `${literal(i32, i)}, label %${label}`);
  w.write(`switch ${opcode}, ${w.edgeTo(latch, [state])} [${cases.join(" ")}]`);
  for (const label of labels) {
    w.open(label);
    const next = scoped(w, () => w.binary(dice.pick(["add", "xor", "mul"]), state, literal(i32, 2 + dice.below(99))));
    w.write(`br ${w.edgeTo(latch, [next])}`);
  }
  w.openJoin(latch);
  const rest = w.binary("lshr", code, literal(i32, 5));
  const again = compare(w, "ne", rest, literal(i32, 0));
  w.write(`br ${again}, ${w.edgeTo(fetch, [rest, ...latch.phis])}, ${w.edgeTo(exit, latch.phis)}`);
  w.openJoin(exit);
}

/** Blocks that go to each other in any order, until their fuel is spent. The loops that they form may be irreducible. */
export function tangle(w: ProgramWriter): void {
  const { dice } = w;
  const exit = w.newJoin(carriedTypes(w));
  const knots = dice.some(2, 3, () => w.newJoin([i8, ...exit.phis.map(({ type }) => type)]));
  const entering = [literal(i8, 2 + dice.below(5)), ...valuesFor(w, exit.phis)];
  w.write(`br ${condition(w)}, ${w.edgeTo(knots[0], entering)}, ${w.edgeTo(dice.pick(knots), entering)}`);
  knots.forEach((knot, i) => {
    const [fuel, ...carried] = knot.phis;
    const [way, ...next] = scoped(w, () => {
      w.openJoin(knot);
      fuel.isUsed = true;
      statements(w, dice.below(2));
      return [w.binary("and", variable(w, i32), literal(i32, 1)), ...nextValues(w, carried)];
    });
    const left = w.binary("add", fuel, literal(i8, -1));
    const chosen = w.select(compare(w, "eq", left, literal(i8, 0)), literal(i32, 2), way);
    const onward = [knots[(i + 1) % knots.length], dice.pick(knots)].map((target) => w.edgeTo(target, [left, ...next]));
    w.write(`switch ${chosen}, ${w.edgeTo(exit, next)} [i32 0, ${onward[0]} i32 1, ${onward[1]}]`);
  });
  w.openJoin(exit);
}
