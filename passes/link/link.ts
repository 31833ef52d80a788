/**
 * The linker: resolves symbols, marks what can be reached, merges that into one object, and hands it to the format.
 *
 * While a name is still undefined and the format has a module for it, that module joins and the first steps run again.
 *
 * @module
 */

import type { ObjectFile } from "../../core/object/file.ts";
import { type ImageFormat, LinkRefusal } from "../../core/object/image.ts";
import { difference } from "../../core/support/collections.ts";
import { merge } from "./merge.ts";
import { type Reach, reach } from "./reach.ts";
import { type Resolution, resolve } from "./resolve.ts";

/** What messages call the modules that the format adds. */
const OWN_NAME = "the runtime";
const MOST_NOTES = 20;

function checkDefined({ globals }: Resolution, { outside }: Reach, format: ImageFormat, names: string[]): void {
  const missing = [...outside].filter(([name]) => {
    const symbol = globals.get(name)?.symbol;
    return symbol?.section === "undefined" && symbol.binding !== "weak" && !format.mayProvide(symbol);
  }).sort(([, a], [, b]) => a - b);
  if (missing.length === 0) return;
  const [[name, user], ...others] = missing;
  const notes = others.slice(0, MOST_NOTES).map(([other, input]) => `Nor is "${other}", which ${names[input]} uses`);
  if (others.length > MOST_NOTES) notes.push(`Nor are ${others.length - MOST_NOTES} more`);
  throw new LinkRefusal(`Cannot link: "${name}" is not defined`, user, name, notes);
}

/** `names` says what messages call each object, and `compile` makes one from the format's own IR. */
export function linkObjects(
  inputs: readonly ObjectFile[],
  inputNames: readonly string[],
  format: ImageFormat,
  compile: (source: string) => ObjectFile,
): Uint8Array<ArrayBuffer> {
  const prepare = (object: ObjectFile): ObjectFile => format.prepare?.(object) ?? object;
  const objects = inputs.map(prepare);
  const names = [...inputNames];
  const added = new Set<string>();
  let wanted = new Set(format.startModules);
  while (true) {
    for (const source of wanted) {
      added.add(source);
      objects.push(prepare(compile(source)));
      names.push(OWN_NAME);
    }
    const resolution = resolve(objects, names);
    const reached = reach(objects, resolution, format);
    const lacking = [...reached.outside.keys()].filter((name) =>
      resolution.globals.get(name)?.symbol.section === "undefined"
    );
    wanted = difference(new Set(lacking.flatMap((name) => format.moduleDefining(name) ?? [])), added);
    if (wanted.size > 0) continue;
    checkDefined(resolution, reached, format, names);
    return format.write(merge(objects, resolution, reached, format.commonSection));
  }
}
