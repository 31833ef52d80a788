/**
 * Polynomials over the integers.
 *
 * @module
 */

/** From each monomial to its coefficient, never zero. A monomial is its variables, sorted, with `*` between. */
export type Polynomial = ReadonlyMap<string, bigint>;

/** The monomial without variables. */
export const UNIT = "";

export function variablesOf(monomial: string): string[] {
  return monomial === UNIT ? [] : monomial.split("*");
}

function collected(terms: Iterable<readonly [string, bigint]>): Polynomial {
  const sums = new Map<string, bigint>();
  for (const [monomial, coefficient] of terms) {
    const total = (sums.get(monomial) ?? 0n) + coefficient;
    if (total === 0n) sums.delete(monomial);
    else sums.set(monomial, total);
  }
  return sums;
}

export function single(monomial: string, coefficient: bigint): Polynomial {
  return collected([[monomial, coefficient]]);
}

export function mapped(polynomial: Polynomial, change: (coefficient: bigint) => bigint): Polynomial {
  return collected(Array.from(polynomial, ([monomial, coefficient]) => [monomial, change(coefficient)]));
}

/** `a + factor * b`. */
export function sum(a: Polynomial, b: Polynomial, factor = 1n): Polynomial {
  return collected([...a, ...mapped(b, (coefficient) => coefficient * factor)]);
}

export function product(a: Polynomial, b: Polynomial): Polynomial {
  const times = (x: string, y: string): string => [...variablesOf(x), ...variablesOf(y)].sort().join("*");
  return collected([...a].flatMap(([x, m]) => Array.from(b, ([y, n]) => [times(x, y), m * n] as const)));
}

/** Equal for equal polynomials. */
export function keyOf(polynomial: Polynomial): string {
  return Array.from(polynomial, ([monomial, coefficient]) => `${monomial}:${coefficient}`).sort().join();
}

export function isConstant(polynomial: Polynomial): boolean {
  return polynomial.size === (polynomial.has(UNIT) ? 1 : 0);
}
