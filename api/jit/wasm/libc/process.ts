/**
 * The state that the C library keeps for one program: its heap, `errno`, its open streams and its exit handlers.
 *
 * @module
 */

import { type ErrorCode, errorNumber, SystemError } from "./errors.ts";
import { Heap } from "./heap.ts";
import type { WasmHost } from "./host.ts";
import { Memory } from "./memory.ts";
import { NEWLINE, Stream } from "./stream.ts";

/** What the front end took C to be. */
export interface DataModel {
  /** The size of `long` and `size_t`, and the least that a variadic argument takes. */
  readonly longBytes: 4 | 8;
  /** The room that a pointer takes in memory. Its value has 32 bits either way. */
  readonly pointerBytes: 4 | 8;
  /** Its constants are those of WASI's headers, and not Linux's. */
  readonly isWasi: boolean;
}

/** A `FILE *` is its descriptor plus one, so that none is null. */
export const STDIN = 1, STDOUT = 2, STDERR = 3;

/** The name under which a module that declares the variable `errno` exports it. */
export const ERRNO_VARIABLE = "seldag.errno";

/** The console takes whole lines. */
class ConsoleLines {
  readonly #decoder = new TextDecoder();
  #open = "";

  constructor(private readonly method: "log" | "error") {}

  readonly write = (bytes: Uint8Array): void => {
    const lines = (this.#open + this.#decoder.decode(bytes, { stream: true })).split("\n");
    this.#open = lines.pop()!;
    for (const line of lines) console[this.method]("%s", line);
  };

  close(): void {
    if (this.#open) this.write(Uint8Array.of(NEWLINE));
  }
}

export class Process {
  instance: WebAssembly.Instance | undefined;
  /** Whether `vprintf` and its relatives get the address of a `va_list`, as on x86-64 Linux, and not its value. */
  passesListsByAddress = false;
  readonly memory: Memory = new Memory(() => this.export("memory") as WebAssembly.Memory);
  readonly heap: Heap = new Heap(() => this.export("memory") as WebAssembly.Memory);
  readonly exitHandlers: (() => void)[] = [];
  readonly streams: Map<number, Stream>;
  readonly #stdout: Stream;
  readonly #consoles = [new ConsoleLines("log"), new ConsoleLines("error")];
  readonly #statics = new Map<string, number>();

  /** A session changes `model` until it has a module. */
  constructor(readonly host: WasmHost, public model: DataModel) {
    const { read, write = this.#consoles[0].write, writeError = this.#consoles[1].write } = host;
    this.#stdout = new Stream({ write }, "line");
    this.streams = new Map([
      [STDIN, new Stream({ read: (buffer) => (this.flushOutput(), read?.(buffer) ?? 0) }, "full")],
      [STDOUT, this.#stdout],
      [STDERR, new Stream({ write: (bytes) => (this.flushOutput(), writeError(bytes)) }, "none")],
    ]);
  }

  checkRunning(): void {
    if (!this.instance) throw new TypeError("Cannot call a program that has been disposed of");
  }

  export(name: string): WebAssembly.ExportValue | undefined {
    this.checkRunning();
    return this.instance!.exports[name];
  }

  functionAt(pointer: number): (...args: number[]) => number | bigint {
    return (this.export("__indirect_function_table") as WebAssembly.Table).get(pointer) as () => number;
  }

  /** Called before anything that the outside could see, so that standard output's buffer never shows. */
  flushOutput(): void {
    this.#stdout.flush();
  }

  /** The address of one of the library's own variables. `initialize` is called when it is first asked for. */
  variable(name: string, size: number, initialize?: (address: number) => void): number {
    if (!this.#statics.has(name)) {
      const address = this.heap.allocate(size);
      if (address === 0) throw new WebAssembly.RuntimeError("The C library is out of memory");
      this.memory.block(address, size).fill(0);
      this.#statics.set(name, address);
      initialize?.(address);
    }
    return this.#statics.get(name)!;
  }

  /** A string that the program does not free. `text` has a character for each byte. */
  constant(text: string): number {
    return this.variable(`"${text}`, text.length + 1, (address) => this.memory.setString(address, text));
  }

  /** Zero if there is no room. */
  allocate(size: number): number {
    return this.heap.allocate(size) || this.fail("ENOMEM", 0);
  }

  get errnoAddress(): number {
    return (this.export(ERRNO_VARIABLE) as WebAssembly.Global | undefined)?.value ?? this.variable("errno", 4);
  }

  /** Sets `errno`, and gives the result. */
  fail<T>(code: ErrorCode, result: T): T {
    this.memory.setInteger(this.errnoAddress, 4, errorNumber(code, this.model.isWasi));
    return result;
  }

  /** What `work` gives, or `failure` if it throws a `SystemError`. */
  attempt<T>(failure: T, work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof SystemError) return this.fail(error.code, failure);
      throw error;
    }
  }

  stream(file: number): Stream {
    const stream = this.streams.get(file);
    if (stream) return stream;
    if (file >= STDIN && file <= STDERR) throw new SystemError("EBADF");
    throw new WebAssembly.RuntimeError(`No open FILE is at address ${file}`);
  }

  /** Writes what is buffered, and closes the files. */
  end(): void {
    const streams = [...this.streams.values()];
    this.streams.clear();
    try {
      for (const stream of streams.reverse()) this.attempt(undefined, () => stream.close());
    } finally {
      for (const lines of this.#consoles) lines.close();
      this.instance = undefined;
    }
  }
}
