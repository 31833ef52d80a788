import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";

/** The virtual registers whose value a place has, and how many bytes of it have survived the moves. */
interface Content {
  readonly values: readonly Register[];
  readonly bytes: number;
}

/** The checker's picture of the machine at one point. A place is a register, or `FIRST_VIRTUAL` plus a slot. */
export class Contents {
  constructor(
    private readonly places = new Map<number, Content>(),
    /** Undefined on every path so far, so that any place will do. */
    private anywhere: ReadonlySet<Register> = new Set(),
  ) {}

  copy(): Contents {
    return new Contents(new Map(this.places), this.anywhere);
  }

  has(place: number, value: Register, bytes: number): boolean {
    const content = this.places.get(place);
    return this.anywhere.has(value) ||
      content !== undefined && content.bytes >= bytes && content.values.includes(value);
  }

  set(place: number, values: readonly Register[], bytes = Infinity): void {
    if (values.length > 0) this.places.set(place, { values, bytes });
    else this.places.delete(place);
  }

  move(to: number, from: number, bytes: number): void {
    const content = this.places.get(from);
    this.set(to, content?.values ?? [], Math.min(bytes, content?.bytes ?? 0));
  }

  /**
   * Copies from an earlier trip round a loop need no removing: the path into the loop has none, and
   * `meet` keeps only what all paths agree on.
   */
  define(place: number, value: Register): void {
    this.set(place, [value]);
  }

  clobber(isClobbered: (place: number) => boolean): void {
    for (const place of this.places.keys()) if (isClobbered(place)) this.places.delete(place);
  }

  /** Each parameter is now wherever its argument was. */
  rename(values: readonly Register[], parameters: readonly Register[]): void {
    if (parameters.length === 0) return;
    const renamed = new Set(parameters);
    const receivers = Map.groupBy(parameters, (_, index) => values[index]);
    const after = (held: readonly Register[]): Register[] =>
      held.filter((value) => !renamed.has(value)).concat(held.flatMap((value) => receivers.get(value) ?? []));
    for (const [place, { values: held, bytes }] of this.places) {
      if (held.some((value) => renamed.has(value) || receivers.has(value))) {
        this.places.set(place, { values: after(held), bytes });
      }
    }
    this.anywhere = new Set(after([...this.anywhere]).concat(receivers.get(NO_REGISTER) ?? []));
  }

  /** Keeps what also holds in `other`. Tells whether anything was lost. */
  meet(other: Contents): boolean {
    const anywhere = this.anywhere.intersection(other.anywhere);
    let changed = anywhere.size < this.anywhere.size;
    for (const place of changed ? new Set([...this.places.keys(), ...other.places.keys()]) : this.places.keys()) {
      const mine = this.places.get(place);
      const theirs = other.places.get(place);
      if (mine === theirs) continue;
      const kept = mine?.values.filter((value) => other.has(place, value, 0)) ?? [];
      const gained = theirs?.values.filter((value) => this.anywhere.has(value) && !kept.includes(value)) ?? [];
      const bytes = Math.min(
        kept.length > 0 ? mine!.bytes : Infinity,
        gained.length > 0 || kept.some((value) => !other.anywhere.has(value)) ? theirs!.bytes : Infinity,
      );
      changed ||= mine !== undefined && (kept.length < mine.values.length || bytes < mine.bytes);
      if (kept.length + gained.length > 0) this.places.set(place, { values: kept.concat(gained), bytes });
      else this.places.delete(place);
    }

    this.anywhere = anywhere;
    return changed;
  }
}
