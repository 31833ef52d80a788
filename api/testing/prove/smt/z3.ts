/**
 * Asks Z3 many questions, on every core.
 *
 * @module
 */

import { coreCount, host } from "../../../host.ts";

/** Z3 counts its own steps, so a question that runs out does so on every machine. */
const STEP_LIMIT = 3_000_000;

/** Rewriting settles most questions. What is left becomes a circuit. */
const TACTIC = `(then simplify propagate-values solve-eqs (using-params simplify :som true :flat true :hoist_mul false)
  ackermannize_bv max-bv-sharing bit-blast sat)`;

export interface Question {
  readonly text: string;
  /** The terms whose values are wanted, if it is satisfiable. */
  readonly shown?: readonly string[];
  /** For a question that is not about bit vectors: how to solve it, and in how many steps. */
  readonly tactic?: string;
  readonly steps?: number;
}

export interface Answer {
  readonly outcome: "sat" | "unsat" | "unknown";
  readonly values: string;
}

/** Asks one question at a time. */
export type Solver = (question: Question) => Promise<Answer>;

/** Z3 grows with each question, so a process takes only so many. */
const QUESTIONS_PER_PROCESS = 200;
const END = "end\n";

class Z3 {
  readonly #process = new host.Command("z3", { args: ["-in"], stdin: "piped", stdout: "piped" }).spawn();
  readonly #input = this.#process.stdin.getWriter();
  readonly #output = this.#process.stdout.pipeThrough(new TextDecoderStream()).getReader();
  asked = 0;

  async ask({ text, shown, tactic = TACTIC, steps = STEP_LIMIT }: Question): Promise<Answer> {
    this.asked++;
    const script = `(push)\n${text}\n(set-option :rlimit ${steps})(check-sat-using ${tactic})(set-option :rlimit 0)
      ${shown?.length ? `(get-value (${shown.join(" ")}))` : ""}(pop)(echo "end")\n`;
    const [reply] = await Promise.all([this.#reply(), this.#input.write(new TextEncoder().encode(script))]);
    const [, outcome, values] = /^(sat|unsat|unknown)\n(.*)end\n$/s.exec(reply) ?? [];
    if (outcome === undefined) throw new Error(`Z3 answered ${JSON.stringify(reply)} to\n${text}`);
    return { outcome: outcome as Answer["outcome"], values };
  }

  async #reply(): Promise<string> {
    let reply = "";
    while (!reply.endsWith(END)) {
      const { value } = await this.#output.read();
      if (value === undefined) break;
      reply += value;
    }
    return reply;
  }

  async close(): Promise<void> {
    await this.#input.close();
    await this.#output.cancel();
    await this.#process.status;
  }
}

/** Decides each item, with a solver on every core. */
export async function solveEach<Item, Result>(
  items: readonly Item[],
  decide: (item: Item, solver: Solver) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  async function work(): Promise<void> {
    let z3: Z3 | undefined;
    async function solver(question: Question): Promise<Answer> {
      if (z3 === undefined || z3.asked === QUESTIONS_PER_PROCESS) {
        await z3?.close();
        z3 = new Z3();
      }
      return z3.ask(question);
    }
    try {
      for (let index = next++; index < items.length; index = next++) {
        results[index] = await decide(items[index], solver);
      }
    } finally {
      await z3?.close();
    }
  }
  await Promise.all(Array.from({ length: coreCount() }, work));
  return results;
}

export function ask(questions: readonly Question[]): Promise<Answer[]> {
  return solveEach(questions, (question, solver) => solver(question));
}

/** The values of terms in some model of a satisfiable question, each unsigned. */
export async function valuesIn(text: string, terms: readonly string[], solver: Solver): Promise<bigint[]> {
  const { values } = await solver({ text, shown: terms });
  return Array.from(values.matchAll(/ #([bx]\w+)\)\)?$/gm), ([, digits]) => BigInt(`0${digits}`));
}
