/**
 * Compiles modules to objects, and links those into an executable or a shared library.
 *
 * @module
 */

import { textSource } from "../core/ir/parse/source.ts";
import { locateIn, type ModuleSource } from "../core/ir/source.ts";
import type { ObjectFile } from "../core/object/file.ts";
import { type ImageKind, LinkRefusal } from "../core/object/image.ts";
import { E, pipe } from "../core/support/deps.ts";
import { type CompileError, locate, type Result } from "../core/support/diagnostic.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import { attempt, NO_POSITION, Refusal, refuse } from "../core/support/refusal.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { HeaderAndTrailer, Unit } from "../core/target/target.ts";
import type { Chunk } from "../passes/emit/object/chunk.ts";
import { linkObjects } from "../passes/link/link.ts";
import { gatherObject } from "../passes/native.ts";
import type { Joiner } from "../passes/pipeline.ts";
import { optimizedUnit } from "../passes/pipeline.ts";
import { architectureOf } from "../targets/registry.ts";
import { parseTriple } from "../targets/triple.ts";
import { type CachingOptions, recall } from "./cache/cache.ts";
import { finish } from "./finish.ts";
import { readUnit } from "./unit.ts";
import { compileAndJoin, type ParallelOptions } from "./workers/parallel.ts";
import type { Helpers } from "./workers/pool.ts";

/** A module, and what messages call it. */
export interface NamedSource {
  readonly source: ModuleSource;
  readonly fileName: string | undefined;
}

interface Compiled {
  readonly unit: Unit;
  readonly object: ObjectFile;
}

type Image = Uint8Array<ArrayBuffer>;

const keepObject: Joiner<Compiled> = (chunks, ends, unit) => (
  { unit, object: gatherObject(chunks as readonly Chunk[], ends as HeaderAndTrailer<Chunk>, unit) }
);

function compileObject(source: ModuleSource, { cache, ...options }: CachingOptions): E.Either<Refusal, Compiled> {
  return pipe(
    attempt(() => optimizedUnit(readUnit(source, options))),
    E.chain((unit) => finish(unit, recall(cache, source, unit), keepObject)),
  );
}

/** All modules are compiled for the first triple that any names, so that one which was made for another is refused. */
export function withCommonTriple<Options extends CompileOptions>(
  inputs: readonly NamedSource[],
  options: Options,
): Options {
  if (options.triple !== undefined || inputs.length === 1) return options;
  const triples = inputs.map(({ source }) => source.triple());
  return { ...options, triple: triples.find((text) => text && parseTriple(text).architecture) };
}

function linkCompiled(inputs: readonly NamedSource[], compiled: readonly Compiled[], options: CompileOptions): Image {
  const { target, module } = compiled[0].unit;
  const { fileType, libraries = [], runPaths = [], defaultTriple = "x86_64-linux-gnu", verify } = options;
  const own = inputs[0].source.triple();
  const triple = parseTriple(options.triple ?? (own && parseTriple(own).architecture ? own : defaultTriple));
  const format = target.format!.image!({
    kind: fileType as ImageKind,
    triple,
    architecture: architectureOf(triple)!,
    modules: compiled.map(({ unit }) => unit.module),
    libraries,
    runPaths,
  }, compiled[0].object);

  function compileOwn(text: string): ObjectFile {
    const targetAbi = module.flags.get("target-abi") as string | undefined;
    const result = compileObject(textSource(text), { fileType, triple: triple.text, targetAbi, verify });
    return E.isRight(result) ? result.right.object : refuse(result.left.message, NO_POSITION);
  }

  const names = inputs.map(({ fileName }, i) => fileName ?? `module ${i + 1}`);
  return linkObjects(compiled.map(({ object }) => object), names, format, compileOwn);
}

/** Shows the line that declares or defines the symbol at fault, if there is one. */
function located(refusal: Refusal, inputs: readonly NamedSource[], compiled: readonly Compiled[]): CompileError {
  if (!(refusal instanceof LinkRefusal) || inputs[refusal.input!] === undefined) {
    return locate(refusal, "", inputs[0].fileName ?? "<input>");
  }
  const { message, symbol, notes } = refusal;
  const { source, fileName } = inputs[refusal.input!];
  const { module, target } = compiled[refusal.input!].unit;
  const global = module.globals.find((each) => target.format!.symbolName(each) === symbol) ??
    module.globals.find(({ name }) => name === symbol);
  return locateIn(source, new Refusal(message, global?.position ?? NO_POSITION, notes), fileName);
}

function imageOf(
  inputs: readonly NamedSource[],
  compiled: readonly Compiled[],
  options: CompileOptions,
): Result<Image> {
  return pipe(
    attempt(() => linkCompiled(inputs, compiled, options)),
    E.mapLeft((refusal) => located(refusal, inputs, compiled)),
  );
}

/** Requires: there is an input, and the type of file is an image. */
export function linkSources(inputs: readonly NamedSource[], given: CachingOptions): Result<Image> {
  const options = withCommonTriple(inputs, given);
  return pipe(
    inputs,
    E.traverseArray(({ source, fileName }) =>
      pipe(compileObject(source, { ...options, fileName }), E.mapLeft((refusal) => locateIn(source, refusal, fileName)))
    ),
    E.chain((compiled) => imageOf(inputs, compiled, options)),
  );
}

/** `linkSources`, where `poolFor` gives the workers that help with each input, and parts may be missing. */
export async function linkWithPools(
  poolFor: (input: number) => Helpers,
  inputs: readonly NamedSource[],
  given: ParallelOptions,
): Promise<Result<Image>> {
  const options = withCommonTriple(inputs, given);
  const total = inputs.reduce((sum, { source }) => sum + source.size, 0);
  const compiled: Compiled[] = [];
  let done = 0;
  for (const [i, { source, fileName }] of inputs.entries()) {
    const onProgress = given.onProgress &&
      ((part: number): void => given.onProgress!((done + part * source.size) / total));
    const result = await compileAndJoin(poolFor(i), source, { ...options, fileName, onProgress }, keepObject);
    if (E.isLeft(result)) return result;
    compiled.push(result.right);
    done += source.size;
  }
  return whenLoaded(() => imageOf(inputs, compiled, options));
}
