/**
 * `<time.h>`, with POSIX's finer clocks and its sleeping. A `time_t` has 64 bits.
 *
 * @module
 */

import { type Entry, typed, type Work } from "./functions.ts";
import type { Process } from "./process.ts";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAY = 86_400_000, MINUTE = 60_000;
const FIRST_YEAR = 1900;

/** The `int`s that a `struct tm` starts with on every system. */
const FIELDS = ["second", "minute", "hour", "day", "month", "year", "weekday", "yearDay", "isSummer"] as const;
const TM_BYTES = 56;

type Calendar = Readonly<Record<typeof FIELDS[number], number>>;

function calendarOf(milliseconds: number, isLocal: boolean): Calendar {
  const offset = isLocal ? new Date(milliseconds).getTimezoneOffset() : 0;
  const date = new Date(milliseconds - offset * MINUTE);
  const year = date.getUTCFullYear();
  const winterOffset = Math.max(...[0, 6].map((month) => new Date(year, month).getTimezoneOffset()));
  return {
    second: date.getUTCSeconds(),
    minute: date.getUTCMinutes(),
    hour: date.getUTCHours(),
    day: date.getUTCDate(),
    month: date.getUTCMonth(),
    year: year - FIRST_YEAR,
    weekday: date.getUTCDay(),
    yearDay: Math.floor((date.getTime() - Date.UTC(year, 0)) / DAY),
    isSummer: Number(isLocal && offset < winterOffset),
  };
}

// deno-fmt-ignore
const COMPOUNDS: Readonly<Record<string, string | undefined>> = {
  c: "%a %b %e %T %Y", D: "%m/%d/%y", x: "%D", F: "%Y-%m-%d", T: "%H:%M:%S", X: "%T", R: "%H:%M", r: "%I:%M:%S %p", h: "%b",
};

function formatTime(template: string, time: Calendar): string {
  const padded = (value: number, width = 2, filler = "0"): string => String(value).padStart(width, filler);
  const year = time.year + FIRST_YEAR;
  const [weekday, month] = [DAYS[time.weekday] ?? "?", MONTHS[time.month] ?? "?"];
  // deno-fmt-ignore
  const parts: Readonly<Record<string, string | number | undefined>> = {
    "A": weekday, "a": weekday.slice(0, 3), "w": time.weekday, "u": time.weekday || 7,
    "B": month, "b": month.slice(0, 3), "m": padded(time.month + 1),
    "Y": year, "y": padded(year % 100), "C": padded(Math.floor(year / 100)),
    "d": padded(time.day), "e": padded(time.day, 2, " "), "j": padded(time.yearDay + 1, 3),
    "H": padded(time.hour), "I": padded(time.hour % 12 || 12), "p": time.hour < 12 ? "AM" : "PM",
    "M": padded(time.minute), "S": padded(time.second), "n": "\n", "t": "\t", "%": "%",
  };
  return template.replace(/%(.)/gs, (whole, letter: string) => {
    const part = COMPOUNDS[letter] ? formatTime(COMPOUNDS[letter], time) : parts[letter];
    if (part === undefined) {
      throw new RangeError(`Cannot print the time format ${JSON.stringify(whole)} in WebAssembly`);
    }
    return String(part);
  });
}

function calendars(process: Process): Entry[] {
  const { memory } = process;
  const load = (place: number): Calendar =>
    Object.fromEntries(FIELDS.map((name, i) => [name, memory.integer(place + 4 * i, 4)])) as Calendar;

  /** Zero for a time that no date has. */
  function store(time: Calendar, place = process.variable("tm", TM_BYTES)): number {
    if (Number.isNaN(time.year)) return process.fail("ERANGE", 0);
    FIELDS.forEach((name, i) => memory.setInteger(place + 4 * i, 4, time[name]));
    return place;
  }

  const at = (time: number, isLocal: boolean): Calendar => calendarOf(1000 * memory.integer(time, 8), isLocal);
  const gmtime: Work = (time, place) => store(at(time, false), place);
  const localtime: Work = (time, place) => store(at(time, true), place);
  const spelled = (time: Calendar): number =>
    memory.setString(process.variable("asctime", 128), formatTime("%c\n", time));

  const toSeconds = (isLocal: boolean): Work => (place) => {
    const { year, month, day, hour, minute, second } = load(place);
    const parts = [year + FIRST_YEAR, month, day, hour, minute, second] as const;
    const milliseconds = isLocal ? new Date(...parts).getTime() : Date.UTC(...parts);
    return store(calendarOf(milliseconds, isLocal), place) ? milliseconds / 1000 : -1;
  };

  function strftime(to: number, room: number, template: number, time: number): number {
    const text = formatTime(memory.text(template), load(time));
    return text.length < room ? (memory.setString(to, text), text.length) : 0;
  }

  return [
    ...typed("ptr ptr", {
      gmtime,
      localtime,
      asctime: (time) => spelled(load(time)),
      ctime: (time) => spelled(at(time, true)),
    }),
    ...typed("ptr ptr ptr", { gmtime_r: gmtime, localtime_r: localtime }),
    ...typed("i64 ptr", { mktime: toSeconds(true), timegm: toSeconds(false) }),
    ...typed("size ptr size ptr ptr", { strftime }),
    ...typed("double i64 i64", { difftime: (end, start) => Number(end - start) }),
  ];
}

/** Linux's numbers for the processor time of the process and of the thread. */
const PROCESSOR_CLOCKS = [2, 3];

function clocks(process: Process): Entry[] {
  const { memory, model, host } = process;
  const started = performance.now();
  let slept = 0;
  const now = (): number => performance.timeOrigin + performance.now();
  /** No host tells a thread's processor time, so all the time awake counts. */
  const awake = (): number => performance.now() - started - slept;

  function time(place: number): number {
    const seconds = Math.floor(Date.now() / 1000);
    if (place) memory.setInteger(place, 8, seconds);
    return seconds;
  }

  /** Stores seconds, and then the rest in so many parts of one. */
  function store(place: number, milliseconds: number, parts: number): number {
    memory.setInteger(place, 8, Math.floor(milliseconds / 1000));
    memory.setInteger(place + 8, model.longBytes, Math.floor(milliseconds % 1000 * parts / 1000));
    return 0;
  }

  function sleep(milliseconds: number): number {
    process.flushOutput();
    const start = performance.now();
    if (host.sleep) host.sleep(milliseconds);
    else while (performance.now() < start + milliseconds);
    slept += performance.now() - start;
    return 0;
  }

  const nanosleep: Work = (span) => sleep(1000 * memory.integer(span, 8) + memory.integer(span + 8, 4) / 1e6);
  return [
    ...typed("i64 ptr", { time, _time64: time }),
    ...typed("i64", { clock: () => Math.floor(awake() * (model.isWasi ? 1e6 : 1e3)) }),
    ...typed("i32 ptr", { nanosleep, gettimeofday: (place) => store(place, now(), 1e6) }),
    ...typed("i32 i32 ptr", {
      clock_gettime: (clock, place) => store(place, PROCESSOR_CLOCKS.includes(clock) ? awake() : now(), 1e9),
    }),
    ...typed("i32 ptr i32", { timespec_get: (place, base) => (store(place, now(), 1e9), base) }),
    ...typed("i32 size", {
      sleep: (seconds) => sleep(1000 * seconds),
      usleep: (micro) => sleep(micro / 1000),
      Sleep: sleep,
    }),
  ];
}

export function times(process: Process): Entry[] {
  return [...calendars(process), ...clocks(process)];
}
