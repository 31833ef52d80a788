/**
 * Asks Z3 many questions, a batch to a process, on every core.
 *
 * @module
 */

/** Z3 counts its own steps, so a question that runs out does so on every machine. */
const STEP_LIMIT = 3_000_000;

/** Rewriting settles most questions. What is left becomes a circuit. */
const TACTIC = `(then simplify propagate-values solve-eqs (using-params simplify :som true :flat true :hoist_mul false)
  ackermannize_bv max-bv-sharing bit-blast sat)`;

export interface Question {
  readonly text: string;
  /** The terms whose values are wanted, if it is satisfiable. */
  readonly shown?: readonly string[];
}

export interface Answer {
  readonly outcome: "sat" | "unsat" | "unknown";
  readonly values: string;
}

const BATCH_SIZE = 100;

export async function ask(questions: readonly Question[]): Promise<Answer[]> {
  const answers: Answer[][] = [];
  let batches = 0;
  async function work(): Promise<void> {
    while (batches * BATCH_SIZE < questions.length) {
      const batch = batches++;
      answers[batch] = await askOneProcess(questions.slice(batch * BATCH_SIZE, batches * BATCH_SIZE));
    }
  }
  await Promise.all(Array.from({ length: navigator.hardwareConcurrency }, work));
  return answers.flat();
}

async function askOneProcess(questions: readonly Question[]): Promise<Answer[]> {
  const script = questions.map(({ text, shown }) =>
    `(push)\n${text}\n(set-option :rlimit ${STEP_LIMIT})(check-sat-using ${TACTIC})(set-option :rlimit 0)
    ${shown ? `(get-value (${shown.join(" ")}))` : ""}(pop)(echo "end")\n`
  );
  const z3 = new Deno.Command("z3", { args: ["-in"], stdin: "piped", stdout: "piped" }).spawn();
  const [{ stdout }] = await Promise.all([z3.output(), new Blob(script).stream().pipeTo(z3.stdin)]);
  const replies = new TextDecoder().decode(stdout).split(/^end\n/m);
  return questions.map(({ text }, i) => {
    const [, outcome, values] = /^(sat|unsat|unknown)\n(.*)$/s.exec(replies[i] ?? "") ?? [];
    if (outcome === undefined) throw new Error(`Z3 answered ${JSON.stringify(replies[i])} to\n${text}`);
    return { outcome: outcome as Answer["outcome"], values };
  });
}
