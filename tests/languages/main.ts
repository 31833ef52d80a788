/** `deno task languages [NAME...]`: see docs/languages.md. */

import { join } from "../deps.ts";
import { inFolder } from "../support/toolchain.ts";
import { type Language, LANGUAGES } from "./languages.ts";

const COMMAND = new URL("../../cli/main.ts", import.meta.url).href;

async function shell(folder: string, script: string) {
  const env = { PATH: `${folder}:${Deno.env.get("PATH")}` };
  const { success, stdout, stderr } = await new Deno.Command("sh", { args: ["-c", script], cwd: folder, env }).output();
  const [output, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!success) throw new Error(`${script}\n${errors.slice(0, 4000)}${output.slice(-1000)}`);
  return output;
}

/** Throws unless the program prints the same either way. */
async function compare(folder: string, { source, alone, withSeldag }: Language) {
  const launcher = `#!/bin/sh\nexec '${Deno.execPath()}' run -A '${COMMAND}' -verify-machineinstrs "$@"\n`;
  Deno.writeTextFileSync(join(folder, "seldag"), launcher, { mode: 0o755 });
  Deno.copyFileSync(new URL(`programs/${source}`, import.meta.url), join(folder, source));
  await shell(folder, withSeldag);
  await shell(folder, alone);
  const [ours, theirs] = [await shell(folder, "./ours"), await shell(folder, "./theirs")];
  if (ours !== theirs || ours === "") throw new Error(`It printed\n${ours}\nand should have printed\n${theirs}`);
}

for (const language of LANGUAGES.filter(({ name }) => Deno.args.length === 0 || Deno.args.includes(name))) {
  try {
    await inFolder(async (folder) => {
      const [version] = (await shell(folder, language.version)).split("\n");
      await compare(folder, language);
      console.log(`${language.name}: runs right (${version})`);
    });
  } catch (error) {
    console.log(`${language.name}: FAILED\n${error.message}`);
    Deno.exitCode = 1;
  }
}
