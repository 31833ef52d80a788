/**
 * `--run` for native code where there is no JIT: makes an executable in a temporary folder, and starts it.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { linkSources } from "../api/link.ts";
import type { ModuleSource } from "../core/ir/source.ts";
import { E } from "../core/support/deps.ts";
import { locate, type Result } from "../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../core/support/refusal.ts";
import { ifPossible, reasonOf } from "./files.ts";
import type { Invocation } from "./flags.ts";

/** Gives the exit status. */
export async function runAsChild(
  source: ModuleSource,
  fileName: string,
  triple: string,
  { options, programArguments, libraries }: Invocation,
): Promise<Result<number>> {
  const image = linkSources([{ source, fileName }], { ...options, triple, libraries, fileType: "exe" });
  if (E.isLeft(image)) return image;
  let folder: string | undefined;
  try {
    folder = host.makeTempDirSync({ prefix: "seldag" });
    const program = `${folder}/program${host.build.os === "windows" ? ".exe" : ""}`;
    host.writeFileSync(program, image.right, { mode: 0o700 });
    return E.right((await new host.Command(program, { args: [...programArguments] }).spawn().status).code);
  } catch (error) {
    return E.left(locate(new Refusal(`Cannot start the program: ${reasonOf(error)}`, NO_POSITION), "", fileName));
  } finally {
    // On Windows, a virus scanner may still have the file open.
    if (folder) ifPossible(() => host.removeSync(folder!, { recursive: true }));
  }
}
