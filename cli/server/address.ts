/**
 * Where the server is found, and how other users are kept from it.
 *
 * An address is the path of a file in a private folder. That file is a Unix socket if it can be. On Windows, and for a
 * path too long for a socket, it names a port of the loopback interface and two secrets. The client shows one and the
 * server the other, before anything else is said.
 *
 * @module
 */

import { host } from "../../api/host.ts";
import { ifPossible } from "../files.ts";
import { serverName } from "./identity.ts";
import { readFrame, writeFrame } from "./protocol.ts";

export const LOOPBACK = "127.0.0.1";

/** In bytes: macOS allows the fewest. */
const LONGEST_SOCKET_PATH = 103;
const MOST_SECRET_BYTES = 100;

const OWNER_ONLY = 0o700, GROUP_AND_OTHERS = 0o077, WRITABLE_BY_OTHERS = 0o022, STICKY = 0o1000;

const IS_WINDOWS = host.build.os === "windows";

interface Port {
  readonly port: number;
  readonly clientSecret: string;
  readonly serverSecret: string;
}

/** A permission cannot name a path with a comma. */
export function isSocket(address: string): boolean {
  return !IS_WINDOWS && !address.includes(",") && new TextEncoder().encode(address).length <= LONGEST_SOCKET_PATH;
}

export function folderOf(address: string): string {
  return address.slice(0, address.lastIndexOf("/"));
}

function chosenFolder(): string {
  const named = Deno.env.get("SELDAG_SERVER_DIR");
  if (named) return named;
  // On Windows, a user's profile is closed to others, and new files inherit that.
  const own = Deno.env.get(IS_WINDOWS ? "LOCALAPPDATA" : "XDG_RUNTIME_DIR");
  if (own) return `${own}/seldag`;
  if (IS_WINDOWS) throw new Error("LOCALAPPDATA is not set");
  return `${Deno.env.get("TMPDIR") || "/tmp"}/seldag-${Deno.uid()}`;
}

/** `real` is the path of `folder` without links. */
function checkPrivate(folder: string, real: string): void {
  const user = Deno.uid();
  const { isDirectory, uid, mode } = Deno.lstatSync(folder);
  if (!isDirectory || uid !== user || mode! & GROUP_AND_OTHERS) {
    throw new Error(`${folder} is not a folder of yours with mode 700`);
  }
  for (let path = real; path !== "";) {
    const { uid, mode } = Deno.lstatSync(path);
    const isOpen = mode! & WRITABLE_BY_OTHERS && !(mode! & STICKY);
    if (isOpen || uid !== user && uid !== 0) throw new Error(`Another user could replace what is in ${path}`);
    path = folderOf(path);
  }
}

/** Makes the folder if there is none. Throws if others could reach it. */
export function findAddress(): string {
  // With a final slash, a link would pass for a folder.
  const folder = chosenFolder().replace(/(?<=.)\/+$/, "");
  Deno.mkdirSync(folder, { recursive: true, mode: OWNER_ONLY });
  const real = Deno.realPathSync(folder);
  if (!IS_WINDOWS) checkPrivate(folder, real);
  return `${real}/${serverName()}`;
}

/** Changes when another server takes the address, and is undefined when none has it. */
export function holderOf(address: string): string | undefined {
  const file = ifPossible(() => Deno.lstatSync(address));
  return file && `${file.ino} ${Number(file.mtime)}`;
}

/** Lets the next client start a new server, unless one has already taken the place of `holder`. */
export function vacate(address: string, holder: string | undefined): void {
  if (holderOf(address) === holder) ifPossible(() => Deno.removeSync(address));
}

export interface Call {
  readonly connection: Deno.Conn;
  /** Throws if the other end is not who it should be. Nothing else may be sent or read before. */
  readonly greet: () => Promise<void>;
}

async function expectSecret(connection: Deno.Conn, secret: string): Promise<void> {
  const { header } = await readFrame<string>(connection, MOST_SECRET_BYTES);
  if (header !== secret) throw new Error("The other end does not know the secret");
}

export async function dial(address: string): Promise<Call> {
  if (isSocket(address)) {
    return { connection: await Deno.connect({ transport: "unix", path: address }), greet: () => Promise.resolve() };
  }
  const { port, clientSecret, serverSecret }: Port = JSON.parse(Deno.readTextFileSync(address));
  const connection = await Deno.connect({ hostname: LOOPBACK, port });
  connection.setNoDelay();
  async function greet(): Promise<void> {
    await writeFrame(connection, clientSecret);
    await expectSecret(connection, serverSecret);
  }
  return { connection, greet };
}

/** Requires: the address is vacant. Gives a function that waits for the next call. */
export function listen(address: string): () => Promise<Call> {
  if (isSocket(address)) {
    const listener = Deno.listen({ transport: "unix", path: address });
    return async () => ({ connection: await listener.accept(), greet: () => Promise.resolve() });
  }
  const listener = Deno.listen({ hostname: LOOPBACK, port: 0 });
  const port: Port = { port: listener.addr.port, clientSecret: crypto.randomUUID(), serverSecret: crypto.randomUUID() };
  Deno.writeTextFileSync(address, JSON.stringify(port), { createNew: true, mode: 0o600 });
  return async () => {
    const connection = await listener.accept();
    async function greet(): Promise<void> {
      connection.setNoDelay();
      await expectSecret(connection, port.clientSecret);
      await writeFrame(connection, port.serverSecret);
    }
    return { connection, greet };
  };
}
