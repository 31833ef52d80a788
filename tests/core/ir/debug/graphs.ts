/** Spells out a module's debug information, so that two readings can be compared. */

import { openSource } from "../../../../api/sources.ts";
import { printTypedValue } from "../../../../core/ir/print/value.ts";
import "../../../../mod.ts";

export function read(input) {
  return openSource(input).read({ layoutFor: () => "e-i64:64" });
}

/** Nodes are numbered as they are met. Expressions are spelled in place, as text does not share them. */
export function graphOf(module) {
  const { units, attachedTo } = module.debug;
  const numbers = new Map();
  const numberOf = (thing) => numbers.get(thing) ?? numbers.set(thing, numbers.size).size - 1;
  const spell = (value) =>
    Array.isArray(value)
      ? value.map(spell)
      : value?.kind === "DIExpression"
      ? value.fields.operations
      : value?.kind
      ? `!${numberOf(value)}`
      : value;
  const place = ({ line, column, scope, inlinedAt }) => [line, column, spell(scope), inlinedAt && numberOf(inlinedAt)];

  function bodyOf({ blocks, parameters, debug }) {
    const instructions = blocks.flatMap((block) => block.instructions);
    const positions = instructions.map(({ position }) => position);
    const locals = [...parameters, ...instructions.map(({ result }) => result)];
    const valueOf = (value) => printTypedValue(value, (local) => String(locals.indexOf(local)));
    return debug && {
      subprogram: spell(debug.subprogram),
      locations: positions.map((at) => debug.locations.has(at) && place(debug.locations.get(at))),
      assignments: positions.map((at) => spell(debug.assignments.get(at))),
      records: debug.records.map(({ kind, variable, values, expression, home, location, before }) => ({
        kind,
        variable: spell(variable),
        values: values.map(valueOf),
        expression,
        home: home && [valueOf(home.address), home.expression, spell(home.id)],
        location: place(location),
        before: positions.indexOf(before),
      })),
    };
  }

  const roots = spell(units);
  const globals = module.globals.map((each) => [spell(attachedTo(each)), each.readBody && bodyOf(each.readBody())]);
  const nodes: unknown[] = [];
  for (const thing of numbers.keys()) {
    const names = Object.keys(thing.fields ?? {}).filter((name) => thing.fields[name] !== undefined).sort();
    nodes.push(thing.kind ? [thing.kind, ...names.map((name) => [name, spell(thing.fields[name])])] : place(thing));
  }
  return { roots, globals, nodes };
}
