/**
 * The command's side of the server. Whatever goes wrong there, the command compiles by itself, and says nothing of it.
 *
 * @module
 */

import { IS_DENO } from "../../api/host.ts";
import { NO_POSITION, refuse } from "../../core/support/refusal.ts";
import type { Compiler, Input, Outcome } from "../compiler.ts";
import { ifPossible } from "../files.ts";
import type { Invocation } from "../flags.ts";
import { dial, findAddress, holderOf, vacate } from "./address.ts";
import { currentEdition } from "./identity.ts";
import { launch } from "./launch.ts";
import { type Frame, NO_BYTES, readFrame, type Reply, type Request, type Status, writeFrame } from "./protocol.ts";

/** A server speaks several times a second while it has a request. */
const MOST_SILENT_SECONDS = 5;

const PERMISSIONS = ["env", "read", "write", "run", "net", "sys"] as const;

const NEEDS_DENO = "It runs only in Deno";

function permittedAddress(): string {
  if (!IS_DENO) throw new Error(NEEDS_DENO);
  const lacking = PERMISSIONS.filter((name) => Deno.permissions.querySync({ name }).state !== "granted");
  if (lacking.length > 0) throw new Error(`It needs ${lacking.map((name) => `--allow-${name}`).join(" ")}`);
  return findAddress();
}

/** Calls `tick` each second while it gives true. `setInterval` would load modules that take longer than most requests. */
function eachSecond(tick: () => boolean): void {
  AbortSignal.timeout(1000).addEventListener("abort", () => tick() && eachSecond(tick));
}

/** Gives the last reply, or undefined if nobody listens. Throws if the server is lost. */
async function ask(
  address: string,
  request: Request,
  { bytes, onProgress }: Partial<Input> = {},
): Promise<Frame<Reply> | undefined> {
  const holder = holderOf(address);
  const call = await dial(address).catch(() => undefined);
  if (call === undefined) return undefined;
  const { connection, greet } = call;
  // Ticks are counted, not time, which also passes while this process is suspended.
  let silentSeconds = 0;
  let isWaiting = true;
  eachSecond(() => {
    silentSeconds++;
    if (isWaiting && silentSeconds > MOST_SILENT_SECONDS) ifPossible(() => connection.close());
    return isWaiting;
  });
  try {
    await greet().catch((error) => {
      vacate(address, holder);
      throw error;
    });
    await writeFrame(connection, request, bytes ?? NO_BYTES);
    while (true) {
      const reply = await readFrame<Reply>(connection);
      if (reply.header.kind !== "progress") return reply;
      silentSeconds = 0;
      onProgress?.(reply.header.fraction);
    }
  } finally {
    isWaiting = false;
    if (silentSeconds > MOST_SILENT_SECONDS) vacate(address, holder);
    ifPossible(() => connection.close());
  }
}

/** Whether the compile needs nothing that only this process has, such as a module of the user's or a listener. */
function canBeServed({ views, pluginModule, printAfter, timePasses, countsRules, options }: Invocation): boolean {
  const isObserved = printAfter.length > 0 || timePasses || countsRules || options.rewriteLimit !== undefined;
  return !isObserved && !views && !pluginModule && !options.targetModule;
}

/** The flag wins over the variable, which is not worth a prompt for permission. */
export function serverUse(invocation: Invocation): "on" | "off" | "cache" {
  if (!canBeServed(invocation)) return "off";
  if (!IS_DENO) {
    // The variable may be meant for another installation.
    if (invocation.server && invocation.server !== "off") refuse(`Cannot use a server: ${NEEDS_DENO}`, NO_POSITION);
    return "off";
  }
  if (invocation.server) return invocation.server;
  const mayRead = Deno.permissions.querySync({ name: "env", variable: "SELDAG_SERVER" }).state === "granted";
  const value = mayRead ? Deno.env.get("SELDAG_SERVER") : undefined;
  return value === "cache" ? value : value === "1" || value === "on" ? "on" : "off";
}

async function compileThere(
  address: string,
  edition: string,
  invocation: Invocation,
  inputs: readonly Input[],
): Promise<Outcome | undefined> {
  const isOne = inputs.length === 1;
  const input = isOne
    ? inputs[0]
    : { ...inputs[0], bytes: await new Blob(inputs.map(({ bytes }) => bytes.slice())).bytes() };
  const { jobs, ...options } = invocation.options;
  const cpuInfo = options.cpu === "native" ? ifPossible(() => Deno.readTextFileSync("/proc/cpuinfo")) : undefined;
  const request: Request = {
    kind: "compile",
    edition,
    options: { ...options, fileName: input.fileName, defaultTriple: Deno.build.target, cpuInfo },
    architecture: invocation.architecture,
    jobs,
    usesCache: invocation.server === "cache",
    modules: isOne ? undefined : inputs.map(({ fileName, bytes }) => ({ fileName, length: bytes.length })),
  };
  let reply = await ask(address, request, input);
  if (reply === undefined || reply.header.kind === "outdated") {
    await launch(address, edition);
    reply = await ask(address, request, input);
  }
  if (reply?.header.kind === "compiled") return { messages: reply.header.messages, product: reply.body };
  return reply?.header.kind === "refused" ? reply.header : undefined;
}

/** Once the server has failed, the compiler from `openLocal` does the rest. */
export function servedCompiler(
  invocation: Invocation,
  openLocal: (invocation: Invocation) => Promise<Compiler>,
): Compiler {
  const there = ifPossible(() => compileThere.bind(undefined, permittedAddress(), currentEdition(), invocation));
  let local: Compiler | undefined;

  async function serve(inputs: readonly Input[], here: (compiler: Compiler) => Promise<Outcome>): Promise<Outcome> {
    const outcome = local ? undefined : await there?.(inputs).catch(() => undefined);
    if (outcome) return outcome;
    local ??= await openLocal(invocation);
    return here(local);
  }

  return {
    compile: (input) => serve([input], (compiler) => compiler.compile(input)),
    link: (inputs) => serve(inputs, (compiler) => compiler.link(inputs)),
    [Symbol.dispose]: () => local?.[Symbol.dispose](),
  };
}

function describe(address: string, status: Status): string {
  return `A server is running
  address  ${address}
  process  ${status.pid}, for ${Math.round(status.seconds)} s
  memory   ${Math.round(status.residentBytes / 2 ** 20)} MB
  workers  ${status.workers}, ${status.busy} busy
  modules  ${status.modules} done, ${status.waiting} waiting
  cache    ${status.hits} functions reused
`;
}

/** `--server=status` and `--server=stop`. Gives what to say. */
export async function control(kind: "status" | "stop"): Promise<string> {
  let address: string;
  try {
    address = permittedAddress();
  } catch (error) {
    refuse(`Cannot use a server: ${(error as Error).message}`, NO_POSITION);
  }
  const reply = await ask(address, { kind })
    .catch(() => refuse("The server did not answer, and will not be used again", NO_POSITION));
  if (reply?.header.kind !== "status") return "No server is running\n";
  return kind === "stop" ? "The server has stopped\n" : describe(address, reply.header);
}
