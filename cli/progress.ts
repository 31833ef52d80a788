/**
 * The line that shows how far a long compile has come.
 *
 * @module
 */

import { host } from "../api/host.ts";

export interface Progress {
  readonly show: (label: string, fraction: number) => void;
  readonly clear: () => void;
}

export interface Terminal {
  readonly write: (text: string) => void;
  readonly columns: () => number;
  /** In milliseconds. */
  readonly now: () => number;
}

/** In milliseconds: short work shows nothing, and long work does not flicker. */
const DELAY = 1000, INTERVAL = 100;

const ERASE_LINE = "\r\x1b[K";

export function progressOn({ write, columns, now }: Terminal): Progress {
  let due = now() + DELAY;
  let isShown = false;
  return {
    show(label: string, fraction: number): void {
      if (now() < due) return;
      due = now() + INTERVAL;
      isShown = true;
      // A line that wraps cannot be erased, so it keeps to characters of one column.
      const line = `${String(Math.floor(100 * fraction)).padStart(3)}% ${label.replace(/[^ -~\xa0-\u052f]/gu, "?")}`;
      write(ERASE_LINE + line.slice(0, columns() - 1));
    },
    clear(): void {
      if (isShown) write(ERASE_LINE);
      isShown = false;
    },
  };
}

/** On standard error, if that is a terminal. */
export function terminalProgress(): Progress | undefined {
  if (!host.stderr.isTerminal()) return undefined;
  return progressOn({
    write: (text) => host.stderr.writeSync(new TextEncoder().encode(text)),
    columns: () => host.consoleSize().columns || 80,
    now: () => performance.now(),
  });
}
