/**
 * The server's process, whose arguments are its address, its edition and its workers' URL. This thread only passes
 * messages, so it can always answer.
 *
 * @module
 */

import { ifPossible } from "../files.ts";
import { type Call, dial, folderOf, holderOf, listen, vacate } from "./address.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type CompileRequest, readFrame, type Reply, type Request, type Status, writeFrame } from "./protocol.ts";

const HEARTBEAT_MILLISECONDS = 200;
const WATCH_MILLISECONDS = 500;
const IDLE_SECONDS = Number(Deno.env.get("SELDAG_SERVER_IDLE")) || 600;

const [address, edition, workerUrl] = Deno.args;

/** Servers that start together take turns here, and all but the first find the address taken. */
async function claimAddress(): Promise<() => Promise<Call>> {
  using turn = Deno.openSync(`${folderOf(address)}/lock`, { create: true, write: true });
  await turn.lock(true);
  if (await dial(address).catch(() => undefined)) Deno.exit();
  vacate(address, holderOf(address));
  const accept = listen(address);
  // Closing the file is not enough, since Deno locked a copy of its descriptor.
  turn.unlockSync();
  return accept;
}

const accept = await claimAddress();
const holder = holderOf(address);
const dispatcher = new Dispatcher({
  cores: navigator.hardwareConcurrency,
  startWorker: () => new Worker(workerUrl, { type: "module" }),
});
let clients = 0;
let lastUsed = performance.now();

function exit(): never {
  vacate(address, holder);
  Deno.exit();
}

/** A server that has lost its address can get no more clients. */
function exitIfIdle(): void {
  if (clients > 0) return;
  if (holderOf(address) !== holder || performance.now() - lastUsed > 1000 * IDLE_SECONDS) exit();
}

function status(): Status {
  const residentBytes = Deno.memoryUsage().rss;
  return { kind: "status", pid: Deno.pid, seconds: performance.now() / 1000, residentBytes, ...dispatcher.census() };
}

async function compile(connection: Deno.Conn, request: CompileRequest, bytes: Uint8Array<ArrayBuffer>): Promise<void> {
  const ticket = dispatcher.submit(request, bytes);
  // A client says no more, so this returns only when it has gone.
  connection.read(new Uint8Array(1)).then(ticket.cancel, ticket.cancel);
  let written = Promise.resolve();
  const heartbeat = setInterval(() => {
    const progress: Reply = { kind: "progress", fraction: ticket.progress() };
    written = written.then(() => writeFrame(connection, progress)).catch(ticket.cancel);
  }, HEARTBEAT_MILLISECONDS);
  const { header, body } = await ticket.result;
  clearInterval(heartbeat);
  lastUsed = performance.now();
  await written;
  await writeFrame(connection, header, body);
}

async function answer(connection: Deno.Conn): Promise<void> {
  const { header: request, body } = await readFrame<Request>(connection);
  if (request.kind === "compile" && request.edition === edition) return compile(connection, request, body);
  if (request.kind !== "status") vacate(address, holder);
  const written = writeFrame<Reply>(connection, request.kind === "compile" ? { kind: "outdated" } : status());
  await (request.kind === "stop" ? written.finally(exit) : written);
}

async function serve({ connection, greet }: Call): Promise<void> {
  using _ = connection;
  await greet();
  clients++;
  await answer(connection).finally(() => clients--);
}

setInterval(exitIfIdle, WATCH_MILLISECONDS);
// The client that started this process waits for a byte, unless it has gone.
ifPossible(() => Deno.stdout.writeSync(new Uint8Array(1)));
// A client that fails harms only itself.
while (true) serve(await accept()).catch(() => {});
