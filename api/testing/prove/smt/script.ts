/**
 * Writes SMT-LIB over bit vectors.
 *
 * @module
 */

export function call(operator: string, ...operands: string[]): string {
  return `(${operator} ${operands.join(" ")})`;
}

export function literal(value: bigint | number, width: number): string {
  return `(_ bv${BigInt.asUintN(width, BigInt(value))} ${width})`;
}

export function extract(text: string, high: number, low: number): string {
  return call(`(_ extract ${high} ${low})`, text);
}

export function resize(text: string, from: number, to: number, extension: "zero" | "sign"): string {
  if (to === from) return text;
  return to < from ? extract(text, to - 1, 0) : call(`(_ ${extension}_extend ${to - from})`, text);
}

export function isBitSet(text: string, bit: number): string {
  return call("=", extract(text, bit, bit), "#b1");
}

export function negate(claim: string): string {
  return call("not", claim);
}

export function anyOf(...claims: string[]): string {
  const open = claims.filter((claim) => claim !== "false");
  return open.length > 1 ? call("or", ...open) : open[0] ?? "false";
}

type OpenFunction = "udiv" | "urem" | "shl";

/** The name of a binary function that each attempt at a query defines in its own way. */
export function openFunction(name: OpenFunction, width: number): string {
  return `${name}${width}`;
}

/** `body` is over `a` and `b`. Without one, nothing is known of the function. */
export function withFunctions(text: string, body: (name: OpenFunction, width: number) => string | undefined): string {
  const definitions = [...text.matchAll(/\((udiv|urem|shl)(\d+) /g)].map(([, name, width]) => {
    const sort = `(_ BitVec ${width})`;
    const meaning = body(name as OpenFunction, Number(width));
    return meaning === undefined
      ? `(declare-fun ${name}${width} (${sort} ${sort}) ${sort})`
      : `(define-fun ${name}${width} ((a ${sort}) (b ${sort})) ${sort} ${meaning})`;
  });
  return [...new Set(definitions), text].join("\n");
}

const DIVIDER_BITS = 128;

/**
 * Leaves quotients and remainders unknown but for what machines rely on: neither depends on the width at which it is
 * computed, and neither exceeds the dividend.
 */
export function withOpenDivisions(text: string): string {
  const sort = `(_ BitVec ${DIVIDER_BITS})`;
  const defined = withFunctions(text, (name, width) => {
    if (name === "shl") return "(bvshl a b)";
    if (width > DIVIDER_BITS) return undefined;
    const [a, b] = ["a", "b"].map((each) => resize(each, width, DIVIDER_BITS, "zero"));
    const found = call(`${name}Of`, a, b);
    const bounded = resize(call("ite", call("bvule", found, a), found, a), DIVIDER_BITS, width, "zero");
    return call("ite", call("=", "b", literal(0, width)), name === "udiv" ? literal(-1, width) : "a", bounded);
  });
  const used = ["udivOf", "uremOf"].filter((name) => defined.includes(name));
  return [...used.map((name) => `(declare-fun ${name} (${sort} ${sort}) ${sort})`), defined].join("\n");
}

/** The same query with its named terms bound by `let`. Z3 reads that ten times faster, but then has no values for them. */
export function withLets(text: string): string {
  const [declarations, bindings, claims]: string[][] = [[], [], []];
  for (const line of text.split("\n")) {
    const [, name, term] = /^\(define-fun (\w+) \(\) \(_ BitVec \d+\) (.*)\)$/.exec(line) ?? [];
    if (name !== undefined) bindings.push(`(let ((${name} ${term}))`);
    else if (line.startsWith("(assert ")) claims.push(line.slice("(assert ".length, -1));
    else declarations.push(line);
  }
  const body = [...bindings, call("and", "true", ...claims)].join("\n") + ")".repeat(bindings.length);
  return [...declarations, call("assert", body)].join("\n");
}

/** The declarations and assumptions of one query. */
export class Script {
  readonly lines: string[] = [];

  /** An unknown. */
  declare(width: number, name = `t${this.lines.length}`): string {
    this.lines.push(`(declare-const ${name} (_ BitVec ${width}))`);
    return name;
  }

  /** A name for a term, so that it is written once. */
  define(text: string, width: number): string {
    const name = `t${this.lines.length}`;
    this.lines.push(`(define-fun ${name} () (_ BitVec ${width}) ${text})`);
    return name;
  }

  assume(claim: string): void {
    this.lines.push(call("assert", claim));
  }
}
