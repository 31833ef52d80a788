/** Reads the code that the manual shows, so that tests can run it. */

const ROOT = new URL("../../", import.meta.url);

export const MOD = new URL("mod.ts", ROOT).href;

/** A page's blocks in one language. Their imports from the checkout work from any folder. */
export function blocksOf(page: string, language: string) {
  const text = Deno.readTextFileSync(new URL(page, ROOT));
  return [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)].filter(([, written]) => written === language)
    .map(([, , code]) => code.replace(/(?<=from ")\.\/(mod|testing)\.ts/g, (path) => new URL(path, ROOT).href));
}
