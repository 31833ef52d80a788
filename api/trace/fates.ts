/**
 * Finds what becomes of each line of IR.
 *
 * A line lives while some item or block comes from it. When a step leaves nothing of it, the first of these that holds
 * gives its fate:
 *
 * 1. A pass has said where it went, as the inliner does.
 * 2. A rule replaced it with another line's value, or with a constant, which its users then hold.
 * 3. It was last read by a line that a rule replaced, or that was itself folded so: it is folded into that line. Thus the
 *    two shifts of a rotation lead to the `or`, whose line the rotation has.
 * 4. The phase removed it, and may have handed its work to its users, as selection does with an address.
 *
 * A line can come back, as a jump does when blocks are placed. Only its last fate counts.
 *
 * @module
 */

import type { TraceFate } from "./steps.ts";

type Reason = Pick<TraceFate, "cause" | "into">;

/** By line: the other lines that read its value. */
export type Users = ReadonlyMap<number, readonly number[]>;

/** Gives the fate of a line that no rule touched. `users` are those of its users that live on, or have heirs. */
export type Otherwise = (line: number, users: readonly number[]) => Reason;

/** These do no more than compute or reorder constants, so any other rule at the same line is better news. */
const PLAIN_RULES = ["fold-or-reorder", "fold"];

/** A rule that made nothing new. Without heirs, it gave a constant. */
interface Removal {
  readonly cause: string;
  readonly into: readonly number[] | undefined;
}

export function usersFrom(reads: Iterable<readonly [definition: number, user: number]>): Users {
  const users = new Map<number, Set<number>>();
  for (const [definition, user] of reads) {
    if (definition !== user) users.set(definition, (users.get(definition) ?? new Set<number>()).add(user));
  }
  return new Map(Array.from(users, ([line, each]) => [line, [...each]]));
}

export class Fates {
  /** As of the last snapshot that shows who reads what. */
  users: Users = new Map();
  #alive = new Set<number>();
  readonly #fates = new Map<number, TraceFate>();
  /** These are by line, since the last snapshot. */
  readonly #rules = new Map<number, string>();
  readonly #removals = new Map<number, Removal>();
  readonly #told = new Map<number, Reason>();

  /** Inner rewrites finish first, so the last is the one that matched the line as it was. */
  noteRule(line: number, rule: string, heirs: readonly number[] | undefined): void {
    if (!this.#rules.has(line) || !PLAIN_RULES.includes(rule)) this.#rules.set(line, rule);
    if (heirs?.includes(line)) this.#removals.delete(line);
    else this.#removals.set(line, { cause: this.#rules.get(line)!, into: heirs });
  }

  /** In case nothing is left of the line. */
  noteHeirs(line: number, cause: string, into: readonly number[]): void {
    this.#told.set(line, { cause, into: into.filter((each) => each !== line) });
  }

  hasRule(line: number): boolean {
    return this.#rules.has(line);
  }

  /** Takes the lines that live in the next snapshot, which is part of this step. */
  advance(step: number, alive: Set<number>, otherwise: Otherwise): void {
    const dead = new Set([...this.#alive].filter((line) => !alive.has(line)));
    const folded = this.#foldedAmong(dead);
    for (const line of alive) this.#fates.delete(line);
    const leadsOn = (user: number): boolean => alive.has(user) || Boolean(this.#fates.get(user)?.into.length);
    // Users mostly come later in the text.
    for (const line of [...dead].sort((a, b) => b - a)) {
      const users = (this.users.get(line) ?? []).filter(leadsOn);
      const removal = this.#removals.get(line);
      const isHeld = users.some((user) => alive.has(user) && !this.#rules.has(user));
      const reason = this.#told.get(line) ??
        (removal && { cause: removal.cause, into: removal.into ?? users }) ??
        (isHeld ? undefined : folded.get(line)) ??
        otherwise(line, users);
      this.#fates.set(line, { line, step, ...reason });
    }
    this.#alive = alive;
    this.#rules.clear();
    this.#removals.clear();
    this.#told.clear();
  }

  /** Searches backwards from the lines that rules replaced, through the dead lines that they read. */
  #foldedAmong(dead: ReadonlySet<number>): Map<number, Reason> {
    const reads = [...dead].flatMap((line) => (this.users.get(line) ?? []).map((user) => [user, line] as const));
    const operands = usersFrom(reads);
    const folded = new Map<number, { cause: string; into: number[] }>();
    const hosts = new Map([...this.#rules].filter(([, rule]) => !PLAIN_RULES.includes(rule)));
    for (const [host, cause] of hosts) {
      for (const line of operands.get(host) ?? []) {
        if (!folded.has(line)) folded.set(line, { cause, into: [] });
        folded.get(line)!.into.push(host);
        if (!hosts.has(line)) hosts.set(line, cause);
      }
    }
    return folded;
  }

  /** `undefined` while the line lives. */
  of(line: number): TraceFate | undefined {
    return this.#fates.get(line);
  }
}
