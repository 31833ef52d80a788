/**
 * `<stdio.h>` without its formats, and POSIX's `read` and `write`.
 *
 * @module
 */

import { bytesOf } from "../../../../passes/emit/text.ts";
import { errorMessage, onFiles, SystemError } from "./errors.ts";
import { type Entry, EOF, typed, type Work } from "./functions.ts";
import type { WasmFiles } from "./host.ts";
import { takeWhile } from "./numbers.ts";
import { type Process, STDERR, STDIN, STDOUT } from "./process.ts";
import { type Device, NEWLINE, Stream } from "./stream.ts";

function denied(): never {
  throw new SystemError("EACCES");
}

/** `mode` is `fopen`'s. */
function openDevice(files: WasmFiles, path: string, mode: string): Device {
  if (!/^[rwa]/.test(mode)) throw new SystemError("EINVAL");
  const [read, write] = [mode[0] === "r", mode[0] !== "r"].map((is) => is || mode.includes("+"));
  const append = mode[0] === "a";
  const create = mode[0] !== "r";
  const createNew = create && mode.includes("x");
  const file = onFiles(() =>
    files.openSync(path, { read, write, append, truncate: mode[0] === "w", create, createNew })
  );

  function writeAll(bytes: Uint8Array): void {
    while (bytes.length > 0) bytes = bytes.subarray(file.writeSync(bytes));
  }

  return {
    read: read ? (buffer) => onFiles(() => file.readSync(buffer) ?? 0) : undefined,
    write: write ? (bytes) => onFiles(() => writeAll(bytes)) : undefined,
    seek: (offset, whence) => onFiles(() => file.seekSync(offset, whence)),
    close: () => onFiles(() => file.close()),
  };
}

/** Functions whose result is `failure` when they meet a `SystemError`. */
function fallible(process: Process, failure: number, type: string, works: Readonly<Record<string, Work>>): Entry[] {
  return typed(type, works).map(([name, entry]) => [
    name,
    { ...entry, work: (...args) => process.attempt<ReturnType<Work>>(failure, () => entry.work(...args)) },
  ]);
}

function opening(process: Process): Entry[] {
  const { memory, streams, host: { files } } = process;

  function openAs(file: number, path: number, modeText: number): number {
    const mode = memory.text(modeText);
    const stream = new Stream(openDevice(files ?? denied(), memory.name(path), mode), "full");
    streams.set(file, stream);
    if (mode[0] === "a" && !mode.includes("+")) process.attempt(undefined, () => stream.seek(0, 2));
    return file;
  }

  function fopen(path: number, mode: number): number {
    let file = STDERR + 1;
    while (streams.has(file)) file++;
    return openAs(file, path, mode);
  }

  function fclose(file: number): number {
    const stream = process.stream(file);
    streams.delete(file);
    stream.close();
    return 0;
  }

  const freopen: Work = (path, mode, file) => path === 0 ? file : (fclose(file), openAs(file, path, mode));
  const fdopen: Work = (descriptor) => streams.has(descriptor + 1) ? descriptor + 1 : process.fail("EBADF", 0);
  const remove: Work = (path) => (onFiles(() => files?.removeSync ? files.removeSync(memory.name(path)) : denied()), 0);
  const rename: Work = (from, to) => (
    onFiles(() => files?.renameSync ? files.renameSync(memory.name(from), memory.name(to)) : denied()), 0
  );
  return [
    ...fallible(process, 0, "ptr ptr ptr", { fopen }),
    ...fallible(process, 0, "ptr ptr ptr ptr", { freopen }),
    ...fallible(process, EOF, "i32 ptr", { fclose, remove, unlink: remove }),
    ...fallible(process, EOF, "i32 ptr ptr", { rename }),
    ...typed("ptr i32", { fdopen, __acrt_iob_func: (descriptor) => descriptor + 1 }),
    ...typed("i32 ptr", { fileno: (file) => file - 1 }),
  ];
}

function reading(process: Process): Entry[] {
  const { memory, model } = process;
  const getc: Work = (file) => process.stream(file).get();

  /** With its delimiter. */
  function line(file: number, limit: number, delimiter = NEWLINE): string {
    const stream = process.stream(file);
    const text = takeWhile(stream, limit, (byte) => byte !== delimiter);
    const isDelimited = text.length < limit && stream.get() !== EOF;
    return isDelimited ? text + String.fromCharCode(delimiter) : text;
  }

  function fgets(to: number, room: number, file: number): number {
    const text = line(file, room - 1);
    return text || room === 1 ? memory.setString(to, text) : 0;
  }

  function gets(to: number): number {
    const text = line(STDIN, Infinity);
    return text ? memory.setString(to, text.replace(/\n$/, "")) : 0;
  }

  function getdelim(place: number, room: number, delimiter: number, file: number): number {
    const text = line(file, Infinity, delimiter & 0xff);
    let address = memory.pointer(place);
    if (address === 0 || memory.pointer(room) <= text.length) {
      const larger = process.allocate(text.length + 1);
      if (larger === 0) return EOF;
      process.heap.free(address);
      address = larger;
      memory.setInteger(place, model.pointerBytes, address);
      memory.setInteger(room, model.longBytes, process.heap.sizeAt(address));
    }
    if (text) memory.setString(address, text);
    return text.length || EOF;
  }

  function fread(to: number, each: number, count: number, file: number): number {
    const stream = process.stream(file);
    const { bytes } = memory;
    let done = 0;
    for (let byte; done < each * count && (byte = stream.get()) !== EOF;) bytes[to + done++] = byte;
    return each && Math.floor(done / each);
  }

  function read(descriptor: number, to: number, size: number): number {
    const device = process.streams.get(descriptor + 1)?.device;
    return device?.read ? size && device.read(memory.block(to, size)) : process.fail("EBADF", EOF);
  }

  const ungetc: Work = (byte, file) => byte === EOF ? EOF : (process.stream(file).unget(byte & 0xff), byte & 0xff);
  return [
    ...fallible(process, EOF, "i32", { getchar: () => getc(STDIN) }),
    ...fallible(process, EOF, "i32 ptr", { getc, fgetc: getc }),
    ...fallible(process, EOF, "i32 i32 ptr", { ungetc }),
    ...fallible(process, 0, "ptr ptr", { gets }),
    ...fallible(process, 0, "ptr ptr i32 ptr", { fgets }),
    ...fallible(process, EOF, "size ptr ptr i32 ptr", { getdelim }),
    ...fallible(process, EOF, "size ptr ptr ptr", { getline: (to, room, file) => getdelim(to, room, NEWLINE, file) }),
    ...fallible(process, 0, "size ptr size size ptr", { fread }),
    ...fallible(process, EOF, "size i32 ptr size", { read }),
  ];
}

function writing(process: Process): Entry[] {
  const { memory, model, streams } = process;
  const putc: Work = (byte, file) => (process.stream(file).put(Uint8Array.of(byte)), byte & 0xff);
  const fputs: Work = (text, file) => (process.stream(file).put(memory.string(text)), 1);
  const puts: Work = (text) => (fputs(text, STDOUT), putc(NEWLINE, STDOUT), memory.string(text).length + 1);

  function fwrite(from: number, each: number, count: number, file: number): number {
    process.stream(file).put(memory.block(from, each * count));
    return each && count;
  }

  function fflush(file: number): number {
    for (const stream of file === 0 ? streams.values() : [process.stream(file)]) stream.flush();
    return 0;
  }

  function write(descriptor: number, from: number, size: number): number {
    if (!streams.has(descriptor + 1)) return process.fail("EBADF", EOF);
    fwrite(from, 1, size, descriptor + 1);
    fflush(descriptor + 1);
    return size;
  }

  function perror(prefix: number): void {
    const message = errorMessage(memory.integer(process.errnoAddress, 4), model.isWasi);
    const text = prefix ? memory.text(prefix) : "";
    process.stream(STDERR).put(bytesOf(`${text && `${text}: `}${message}\n`));
  }

  /** The modes' numbers differ between systems, so whoever asks for any gets the safest. */
  function setvbuf(file: number): number {
    process.stream(file).buffering = "none";
    return fflush(file);
  }

  return [
    ...fallible(process, EOF, "i32 i32", { putchar: (byte) => putc(byte, STDOUT) }),
    ...fallible(process, EOF, "i32 i32 ptr", { putc, fputc: putc }),
    ...fallible(process, EOF, "i32 ptr", { puts, fflush, setvbuf, setbuf: setvbuf, setlinebuf: setvbuf }),
    ...fallible(process, EOF, "i32 ptr ptr", { fputs }),
    ...fallible(process, 0, "size ptr size size ptr", { fwrite }),
    ...fallible(process, EOF, "size i32 ptr size", { write }),
    ...fallible(process, 0, "void ptr", { perror }),
  ];
}

function positioning(process: Process): Entry[] {
  const { memory } = process;
  const ftell = (file: number): number => process.stream(file).tell();

  function fseek(file: number, offset: number | bigint, whence: number): number {
    if (whence !== 0 && whence !== 1 && whence !== 2 || whence === 0 && offset < 0) return process.fail("EINVAL", EOF);
    process.stream(file).seek(Number(offset), whence);
    return 0;
  }

  function clearerr(file: number): void {
    Object.assign(process.stream(file), { isAtEnd: false, hasFailed: false });
  }

  return [
    ...fallible(process, EOF, "i32 ptr i64 i32", { fseek, fseeko: fseek }),
    ...fallible(process, EOF, "i64 ptr", { ftell, ftello: ftell }),
    ...fallible(process, EOF, "i32 ptr ptr", {
      fgetpos: (file, place) => (memory.setInteger(place, 8, ftell(file)), 0),
      fsetpos: (file, place) => fseek(file, memory.integer(place, 8), 0),
    }),
    ...fallible(process, 0, "void ptr", { clearerr, rewind: (file) => (clearerr(file), fseek(file, 0, 0)) }),
    ...fallible(process, 0, "i32 ptr", {
      feof: (file) => process.stream(file).isAtEnd,
      ferror: (file) => process.stream(file).hasFailed,
    }),
  ];
}

export function stdio(process: Process): Entry[] {
  return [opening, reading, writing, positioning].flatMap((part) => part(process));
}
