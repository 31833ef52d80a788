/**
 * The `printf` and `scanf` families.
 *
 * @module
 */

import { alignUp } from "../../../../core/support/bits.ts";
import { bytesOf } from "../../../../passes/emit/text.ts";
import { type Arguments, format } from "./format.ts";
import { type Entry, EOF, typed } from "./functions.ts";
import { stringInput } from "./numbers.ts";
import { type Process, STDIN, STDOUT } from "./process.ts";
import { scan } from "./scan.ts";

/** `leading` are the arguments before the format. */
type Formatted = (template: string, args: Arguments, ...leading: number[]) => number;

function argumentsAt({ memory, model: { longBytes } }: Process, list: number): Arguments {
  function next(size: number): number {
    const address = alignUp(list, Math.max(size, longBytes));
    list = address + size;
    return address;
  }
  const pointer = (): number => memory.pointer(next(4));
  return {
    longBits: 8 * longBytes,
    pointer,
    integer: (bits) => bits === 64 ? memory.view.getBigUint64(next(8), true) : BigInt(pointer()),
    double: () => memory.view.getFloat64(next(8), true),
    string(limit): string | undefined {
      const address = pointer();
      return address ? memory.text(address, limit) : undefined;
    },
    store: (bits, value) => memory.setInteger(pointer(), bits / 8, value),
  };
}

export function formatted(process: Process): Entry[] {
  const { memory, model } = process;

  /** Each function, and its twin with a `v` that takes a `va_list`. */
  function family(leading: readonly string[], works: Readonly<Record<string, Formatted>>): Entry[] {
    const type = ["i32", ...leading, "ptr"].join(" ");
    return Object.entries(works).flatMap(([name, work]) => {
      const call = (args: readonly number[], isByAddress: boolean): number => {
        const [template, list] = args.slice(leading.length);
        const rest = argumentsAt(process, isByAddress ? memory.pointer(list) : list);
        return process.attempt(EOF, () => work(memory.text(template), rest, ...args));
      };
      return [
        ...typed(`${type} ...`, { [name]: (...args) => call(args, false) }),
        ...typed(`${type} ptr`, { [`v${name}`]: (...args) => call(args, process.passesListsByAddress) }),
      ];
    });
  }

  const fprintf: Formatted = (template, args, file) => {
    const text = format(template, args);
    process.stream(file).put(bytesOf(text));
    return text.length;
  };
  const dprintf: Formatted = (template, args, descriptor) => {
    if (!process.streams.has(descriptor + 1)) return process.fail("EBADF", EOF);
    const count = fprintf(template, args, descriptor + 1);
    process.stream(descriptor + 1).flush();
    return count;
  };
  const snprintf: Formatted = (template, args, to, room) => {
    const text = format(template, args);
    if (room > 0) memory.setString(to, text.slice(0, room - 1));
    return text.length;
  };
  const asprintf: Formatted = (template, args, place) => {
    const text = format(template, args);
    const address = process.allocate(text.length + 1);
    if (address === 0) return EOF;
    memory.setInteger(place, model.pointerBytes, memory.setString(address, text));
    return text.length;
  };
  const printf: Formatted = (template, args) => fprintf(template, args, STDOUT);

  return [
    ...family([], { printf, printf_s: printf }),
    ...family(["ptr"], {
      fprintf,
      fprintf_s: fprintf,
      asprintf,
      sprintf: (template, args, to) => snprintf(template, args, to, Infinity),
    }),
    ...family(["i32"], { dprintf }),
    ...family(["ptr", "size"], { snprintf }),
    ...["", "_s"].flatMap((suffix) => {
      const hasSizes = suffix !== "";
      const fscanf: Formatted = (template, args, file) => scan(process, process.stream(file), template, args, hasSizes);
      const sscanf: Formatted = (template, args, text) =>
        scan(process, stringInput(memory, text), template, args, hasSizes);
      return [
        ...family([], { [`scanf${suffix}`]: (template, args) => fscanf(template, args, STDIN) }),
        ...family(["ptr"], { [`fscanf${suffix}`]: fscanf, [`sscanf${suffix}`]: sscanf }),
      ];
    }),
  ];
}
