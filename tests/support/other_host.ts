/**
 * The command, on a Linux that passes for macOS or Windows: `other_host.ts SETTINGS ARGUMENTS...`.
 *
 * `SETTINGS` is JSON. `target` is Deno's name for the host, and `launcher` starts that host's executables. On Windows,
 * the files in `open` cannot be renamed over, and those in `running` cannot be written either.
 */

const { target, launcher = [], open = [], running = [] } = JSON.parse(Deno.args[0]);
const os = target.includes("windows") ? "windows" : "darwin";
Object.defineProperty(Deno, "build", { value: { ...Deno.build, os, target, arch: target.split("-")[0] } });

const { Command, renameSync, writeFileSync } = Deno;

Deno.Command = class extends Command {
  constructor(program, options) {
    const [first, ...args] = [...launcher, program, ...options.args];
    super(first, { ...options, args });
  }
};

if (os === "windows") {
  const isNull = (path) => /^nul$/i.test(path);
  const driveOf = (path) => /^[a-z]:/i.exec(path)?.[0];
  Deno.renameSync = (from, to) => {
    if (driveOf(from) !== driveOf(to)) throw new Error("The system cannot move the file to a different disk drive.");
    if ([...open, ...running].includes(to)) throw new Deno.errors.PermissionDenied("Access is denied. (os error 5)");
    renameSync(from, to);
  };
  Deno.writeFileSync = (path, ...rest) => {
    if (running.includes(path)) throw new Error("The file is being used by another process. (os error 32): writefile");
    if (!isNull(path)) writeFileSync(path, ...rest);
  };
  Deno.chmodSync = Deno.chownSync = () => {
    throw new Deno.errors.NotSupported();
  };
}

const { main } = await import("../../cli/main.ts");
Deno.exit(await main(Deno.args.slice(1)));
