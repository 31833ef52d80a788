/**
 * Loads the JIT's own native helpers, which are written in IR.
 *
 * @module
 */

import { E } from "../../../core/support/deps.ts";
import type { Source } from "../../../core/support/exported.ts";
import { openSource } from "../../sources.ts";
import { Image } from "./loader.ts";
import { objectFor, readForLoading } from "./object.ts";
import { findSymbol } from "./system.ts";

/** `known` has the addresses of what the helpers declare, where that is not in the system's libraries. */
export function loadSupport(source: Source, known: Readonly<Record<string, number>> = {}): Image {
  const object = objectFor(readForLoading(openSource(source), { optLevel: 0 }));
  if (E.isLeft(object)) throw new Error(`A helper of the JIT is faulty: ${object.left.message}`);
  const image = new Image(object.right);
  image.link(({ name }) => known[name] ?? findSymbol(name));
  return image;
}
