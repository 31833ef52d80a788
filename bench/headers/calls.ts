/**
 * Has clang write IR for a call to each of a header's functions.
 *
 * A function that takes constants is a macro, which declares no types. Its expansion shows those of the vectors, and
 * guesses at the other arguments are tried until clang takes one.
 *
 * @module
 */

export interface Header {
  readonly file: string;
  /** clang's, with the target and every feature that the functions need. */
  readonly flags: string;
  /** Matches the files whose functions count, of all that the header includes. */
  readonly parts: RegExp;
  /** Matches the names of its functions, and not those of its helpers. */
  readonly names: RegExp;
}

export interface HeaderFunction {
  readonly name: string;
  readonly part: string;
  /** A module with one function, or `undefined` if clang took no call. */
  readonly ir: string | undefined;
}

interface Declared {
  readonly name: string;
  readonly part: string;
  /** How many parameters it has, if it is a macro. */
  readonly arity?: number;
}

const CONSTANTS = [1, 4, 0, 8, '"tpidr_el0"'];

function clang({ file, flags }: Header, lines: readonly string[], more: string): { output: string; errors: string } {
  const path = Deno.makeTempFileSync({ suffix: ".c" });
  Deno.writeTextFileSync(path, [`#include <${file}>`, '#line 1 "calls"', ...lines, ""].join("\n"));
  const lenient = "-ffreestanding -w -Wno-int-conversion -Wno-incompatible-pointer-types -ferror-limit=0";
  const args = [...`${flags} ${lenient} ${more}`.split(" "), path, "-o", "-"];
  const { stdout, stderr } = new Deno.Command("clang-22", { args }).outputSync();
  Deno.removeSync(path);
  return { output: new TextDecoder().decode(stdout), errors: new TextDecoder().decode(stderr) };
}

function declarationsIn(header: Header): Declared[] {
  const found = new Map<string, Declared>();
  for (const section of clang(header, [], "-E -dD").output.split(/^(?=# \d+ ")/m)) {
    const part = section.match(/([^/"]*)"[ \d]*$/m)![1];
    if (!header.parts.test(part)) continue;
    for (const [, name, list] of section.matchAll(/^#define (\w+)\(([^)]*)\)/gm)) {
      found.set(name, { name, part, arity: list === "" ? 0 : list.split(",").length });
    }
    const code = section.replaceAll(/^#.*/gm, "");
    for (const [, name] of code.matchAll(/(\w+)\s*\([^()]*\)\s*(?:__attribute__.*\s*)?\{/g)) {
      found.set(name, { name, part });
    }
  }
  return [...found.values()].filter(({ name }) => header.names.test(name));
}

/** For each macro, its parameters' types, as far as casts and declarations in its expansion show them. */
function parameterTypes(header: Header, macros: readonly Declared[]): (string | undefined)[][] {
  const placeholders = (count = 0): string[] => Array.from({ length: count }, (_, index) => `PARAMETER${index}_`);
  const lines = macros.map(({ name, arity }) => `NEXT_MACRO ${name}(${placeholders(arity)})`);
  return clang(header, lines, "-E -P").output.split("NEXT_MACRO").slice(1).map((expansion, index) =>
    placeholders(macros[index].arity).map((placeholder) => {
      const cast = new RegExp(`\\((__m\\w+|__v\\w+|v128_t)\\)[ (]*${placeholder}`);
      return (expansion.match(cast) ?? expansion.match(new RegExp(`(\\w+) \\w+ = ${placeholder};`)))?.[1];
    })
  );
}

/** Of the parameters that have no type, the last ones are constants, and the rest are integers or like another. */
function* guessesFor(name: string, types: readonly (string | undefined)[]): Generator<string> {
  const unknown = types.flatMap((type, index) => type ? [] : [index]);
  for (const fallback of ["long", types.find((type) => type) ?? "long"]) {
    for (let count = 0; count <= unknown.length; count++) {
      const fixed = unknown.slice(unknown.length - count);
      const parameters = types.map((type, index) => `, ${type ?? fallback} a${index}`).join("");
      for (const constant of count === 0 ? [0] : CONSTANTS) {
        const call = `${name}(${types.map((_, index) => fixed.includes(index) ? constant : `a${index}`)})`;
        const head = `void call_${name}(void *out${parameters})`;
        yield `${head} { __auto_type result = ${call}; __builtin_memcpy(out, &result, sizeof result); }`;
        yield `${head} { ${call}; }`;
      }
    }
  }
}

function faultyLines(errors: string): Set<number> {
  return new Set(errors.matchAll(/^calls:(\d+):/gm).map(([, line]) => Number(line) - 1));
}

function macroCalls(header: Header, macros: readonly Declared[]): string[] {
  const accepted: string[] = [];
  let pending = parameterTypes(header, macros).map((types, index) => guessesFor(macros[index].name, types));
  while (pending.length > 0) {
    const tried = pending.flatMap((guesses) => {
      const { value } = guesses.next();
      return value === undefined ? [] : [{ guesses, line: value as string }];
    });
    const faulty = faultyLines(
      clang(header, tried.map(({ line }) => line), "-fsyntax-only -fno-caret-diagnostics").errors,
    );
    accepted.push(...tried.filter((_, index) => !faulty.has(index)).map(({ line }) => line));
    pending = tried.filter((_, index) => faulty.has(index)).map(({ guesses }) => guesses);
  }
  return accepted;
}

/** Leaves out the lines at which clang stops. */
function irFor(header: Header, lines: readonly string[]): string {
  const { output, errors } = clang(header, lines, "-O2 -S -emit-llvm -fno-caret-diagnostics");
  const faulty = faultyLines(errors);
  if (errors !== "" && faulty.size === 0) throw new Error(errors);
  return errors === "" ? output : irFor(header, lines.filter((_, index) => !faulty.has(index)));
}

/** Makes a module of each function, by its name. */
function separate(ir: string): Map<string, string> {
  const byName = (pattern: RegExp): Map<string, string> =>
    new Map(ir.matchAll(pattern).map(([whole, name]) => [name, whole]));
  const functions = byName(/^define [^@]*(@\w+)[^]*?^\}/gm);
  const mentionable = byName(/^(?:declare [^@]*|attributes )?([@#][\w.]+)(?: =|\().*/gm);
  const common = ir.match(/^(target|%|!).*/gm)!.join("\n");
  const withMentioned = (text: string): string[] => [
    text,
    ...(text.match(/[@#][\w.]+/g) ?? []).flatMap((name) => {
      const line = mentionable.get(name);
      return line === undefined || line === text ? [] : withMentioned(line);
    }),
  ];
  return new Map([...functions].map(([name, text]) => [name, [common, ...new Set(withMentioned(text))].join("\n")]));
}

export function functionsOf(header: Header): HeaderFunction[] {
  const declared = declarationsIn(header);
  const kept = declared.filter(({ arity }) => arity === undefined).map(({ name }) => `void *keep_${name} = ${name};`);
  const modules = separate(
    irFor(header, [...kept, ...macroCalls(header, declared.filter(({ arity }) => arity !== undefined))]),
  );
  return declared.map(({ name, part, arity }) => ({
    name,
    part,
    ir: modules.get(arity === undefined ? `@${name}` : `@call_${name}`),
  }));
}
