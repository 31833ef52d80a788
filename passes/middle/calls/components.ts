/**
 * Tarjan's strongly connected components, with an explicit stack, as a chain of calls can be as long as the module.
 *
 * @module
 */

interface Visit<Node> {
  readonly node: Node;
  readonly successors: readonly Node[];
  next: number;
  readonly number: number;
  /** The least number of an open node that it leads to. */
  lowest: number;
  /** How many nodes had been left, and were still open, when it was entered. */
  readonly leftBefore: number;
}

/**
 * The components that the roots lead to, each after all that it leads to. Within one the nodes are in postorder, so only
 * an edge that closes a cycle leads to a later node.
 */
export function componentsFrom<Node>(roots: Iterable<Node>, successorsOf: (node: Node) => readonly Node[]): Node[][] {
  /** A node whose component is complete has `Infinity`. */
  const numbers = new Map<Node, number>();
  const path: Visit<Node>[] = [];
  const left: Node[] = [];
  const components: Node[][] = [];

  function enter(node: Node): void {
    const number = numbers.size;
    numbers.set(node, number);
    path.push({ node, successors: successorsOf(node), next: 0, number, lowest: number, leftBefore: left.length });
  }

  function leave({ node, number, lowest, leftBefore }: Visit<Node>): void {
    left.push(node);
    if (lowest < number) {
      const parent = path.at(-1)!;
      parent.lowest = Math.min(parent.lowest, lowest);
      return;
    }
    const component = left.splice(leftBefore);
    for (const member of component) numbers.set(member, Infinity);
    components.push(component);
  }

  for (const root of roots) {
    if (!numbers.has(root)) enter(root);
    while (path.length > 0) {
      const visit = path.at(-1)!;
      if (visit.next === visit.successors.length) {
        leave(path.pop()!);
        continue;
      }
      const successor = visit.successors[visit.next++];
      const number = numbers.get(successor);
      if (number === undefined) enter(successor);
      else visit.lowest = Math.min(visit.lowest, number);
    }
  }
  return components;
}
