/** Finds any write into a graph of objects, typed arrays included. */

/** Fields that lead out of a snapshot, to records that a whole module or target shares and fills in on demand. */
const SHARED = new Set(["form", "type", "class", "global", "symbol", "signature", "template"]);

function contentOf(object) {
  if (object instanceof Map || object instanceof Set) return [...object.entries()].flat().map((each, i) => [i, each]);
  return Object.entries(object);
}

/** Notes all that `root` reaches. The function that it gives lists the paths to what has changed since. */
export function watch(root: object): () => string[] {
  const seen = new Map([[root, { path: "", content: contentOf(root) }]]);
  for (const { path, content } of seen.values()) {
    for (const [key, value] of content) {
      if (typeof value !== "object" || value === null || SHARED.has(key) || seen.has(value)) continue;
      seen.set(value, { path: `${path}.${key}`, content: contentOf(value) });
    }
  }
  return () =>
    [...seen].filter(([object, { content }]) => {
      const now = contentOf(object);
      return now.length !== content.length ||
        now.some(([key, value], i) => key !== content[i][0] || !Object.is(value, content[i][1]));
    }).map(([, { path }]) => path);
}
