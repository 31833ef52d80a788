/**
 * The values of `errno`.
 *
 * @module
 */

/** Each has its number on Linux, which up to 34 is macOS's and Windows' too; its number in WASI; and its message. */
const ERRORS = {
  EPERM: [1, 63, "Operation not permitted"],
  ENOENT: [2, 44, "No such file or directory"],
  EIO: [5, 29, "Input/output error"],
  EBADF: [9, 8, "Bad file descriptor"],
  ENOMEM: [12, 48, "Cannot allocate memory"],
  EACCES: [13, 2, "Permission denied"],
  EEXIST: [17, 20, "File exists"],
  ENOTDIR: [20, 54, "Not a directory"],
  EISDIR: [21, 31, "Is a directory"],
  EINVAL: [22, 28, "Invalid argument"],
  EMFILE: [24, 33, "Too many open files"],
  ENOSPC: [28, 51, "No space left on device"],
  ESPIPE: [29, 70, "Illegal seek"],
  EPIPE: [32, 64, "Broken pipe"],
  EDOM: [33, 18, "Numerical argument out of domain"],
  ERANGE: [34, 68, "Numerical result out of range"],
  ENOTEMPTY: [39, 55, "Directory not empty"],
} as const;

export type ErrorCode = keyof typeof ERRORS;

export function errorNumber(code: ErrorCode, isWasi: boolean): number {
  return ERRORS[code][isWasi ? 1 : 0];
}

export function errorMessage(number: number, isWasi: boolean): string {
  const known = Object.values(ERRORS).find((error) => error[isWasi ? 1 : 0] === number);
  return known?.[2] ?? (number === 0 ? "Success" : `Unknown error ${number}`);
}

/** A failure that C reports through `errno`. */
export class SystemError extends Error {
  constructor(readonly code: ErrorCode) {
    super(ERRORS[code][2]);
  }
}

/** Calls the host's files. Whatever they throw becomes a `SystemError`. */
export function onFiles<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const code = String((error as { code?: unknown } | undefined)?.code);
    throw new SystemError(Object.hasOwn(ERRORS, code) ? code as ErrorCode : "EIO");
  }
}
