/** Branches and calls, and the instructions at which threads meet: barriers, shuffles and votes. */

import { type Decoder, type Meanings, PRED, type Reader, type Step, U32, U64 } from "./decode.ts";
import { max, min } from "./integer_instructions.ts";
import { GARBAGE } from "./memory.ts";
import { fault, type Signature, type Variable } from "./syntax.ts";
import type { Thread } from "./thread.ts";

/** Both sides must agree on every size and alignment, or the real ABI would put the pieces in different places. */
function checkCall(call: Signature, callee: Signature) {
  const layout = (list: Variable[], formal: Variable[]) =>
    list.map(({ bytes, alignment }, i) => formal[i] && !formal[i].bytes ? "any" : `${bytes} aligned ${alignment}`);
  const show = ({ results, parameters }: Signature) =>
    `(${layout(parameters, callee.parameters).join(", ")}) giving (${layout(results, callee.results)})`;
  if (show(call) !== show(callee)) fault(`A call passes ${show(call)} to a function of ${show(callee)}`);
}

function call(d: Decoder): Step {
  d.has("uni");
  const variables = () => d.operands[0]?.kind === "list" ? d.list().map((each) => d.declared("variable", each)) : [];
  const results = variables(), callee = d.source(U64), site = { results, parameters: variables() };
  if (d.operands.length) checkCall(site, d.declared("prototype"));
  const checked = new Set<Signature>();
  return (t) => {
    const routine = t.device.routineAt(callee(t));
    if (!checked.has(routine)) checkCall(site, routine), checked.add(routine);
    const values = site.parameters.map((each) => t.objectOf(each).bytes);
    for (const each of site.parameters) t.frame.objects.delete(each);
    t.enter(routine, values, (bytes) => results.length && t.objectOf(results[0]).bytes.set(bytes));
  };
}

/** Waits for the lanes that the last operand names. Then `finish` sees each lane's value, if it took part. */
function inWarp(d: Decoder, read: Reader, finish: (thread: Thread, values: (bigint | undefined)[]) => void): Step {
  const { instruction } = d, members = d.has("sync") ? d.source(U32) : undefined;
  return (t) => {
    const mask = members && Number(members(t));
    if (mask !== undefined && !(mask >>> t.lane & 1)) fault(`Lane ${t.lane} is not in its own member mask`);
    t.meeting = {
      key: `warp ${t.index >> 5} ${members ? `${instruction.opcode} ${mask}` : instruction.line}`,
      instruction,
      expects: members && ((other) => other.index >> 5 === t.index >> 5 && (mask! >>> other.lane & 1) === 1),
      value: read(t),
      finish(party) {
        const values: bigint[] = [];
        for (const each of party) values[each.lane] = each.meeting!.value;
        finish(t, values);
      },
    };
  };
}

const present = (values: (bigint | undefined)[]) => values.filter((value) => value !== undefined);
const lanesWith = (values: (bigint | undefined)[], wanted: bigint | undefined) =>
  values.reduce<bigint>((mask, value, lane) => value === wanted ? mask | 1n << BigInt(lane) : mask, 0n);

function barrier(d: Decoder): Step {
  if (d.has("warp")) return inWarp(d, () => 0n, () => {});
  d.has("cta");
  const { instruction } = d,
    isAligned = d.has("aligned") || d.mnemonic === "bar",
    kind = d.need("sync", "red", "arrive");
  const reduction = kind === "red" ? d.need("popc", "and", "or") : undefined, write = reduction && d.target(d.type());
  const name = d.source(U32), count = d.operands.length > (reduction ? 1 : 0) ? d.source(U32) : undefined;
  const vote = reduction && d.source(PRED);
  return (t) => {
    t.meeting = {
      key: `barrier ${name(t)}`,
      instruction,
      expects: () => true,
      count: count && Number(count(t)),
      passes: kind === "arrive",
      value: vote?.(t) ?? 0n,
      finish(party) {
        const peers = count ? party.filter((each) => each.index >> 5 === t.index >> 5) : party;
        const apart = isAligned && peers.find((each) => each.meeting!.instruction !== instruction);
        if (apart) fault(`Divergent barrier: another thread waits at line ${apart.meeting!.instruction.line}`);
        const popc = reduction ? party.filter((each) => each.meeting!.value).length : 0;
        write?.(t, BigInt({ popc, and: popc === party.length, or: popc > 0 }[reduction!]));
      },
    };
  };
}

export const CONTROL: Meanings = {
  bra(d) {
    d.has("uni");
    const { index } = d.declared("label");
    return (t) => void (t.frame.next = index);
  },
  brx(d) {
    d.need("idx"), d.has("uni");
    const read = d.source(U32), { labels } = d.declared("targets");
    const targets = labels.map((name) => d.declared("label", { kind: "name", name, offset: 0n }).index);
    return (t) => void (t.frame.next = targets[Number(read(t))] ?? fault(`No branch target ${read(t)}`));
  },
  call,
  ret: (d) => (d.has("uni"), (t) => t.leave()),
  exit: () => (t) => void (t.frames.length = 0),
  trap: () => () => fault("Trap"),
  brkpt: () => () => fault("Breakpoint"),
  nanosleep: (d) => (d.source(d.type()), () => {}),
  bar: barrier,
  barrier,
  shfl(d) {
    const mode = d.need("up", "down", "bfly", "idx"), type = d.type(), [result, flag] = d.list();
    const write = d.target(type, result), writeFlag = flag && d.target(PRED, flag);
    const [value, which, bounds] = [type, U32, U32].map((each) => d.source(each));
    return inWarp(d, value, (t, values) => {
      const { lane } = t, b = Number(which(t) & 31n), c = Number(bounds(t)), segment = c >> 8 & 31;
      const first = lane & segment, limit = first | c & 31 & ~segment;
      const from = { up: lane - b, down: lane + b, bfly: lane ^ b, idx: first | b & ~segment }[mode];
      const inRange = mode === "up" ? from >= limit : from <= limit;
      write(t, values[inRange ? from : lane] ?? GARBAGE);
      writeFlag?.(t, BigInt(inRange));
    });
  },
  vote(d) {
    const mode = d.need("all", "any", "uni", "ballot"), write = d.target(d.type());
    return inWarp(d, d.source(PRED), (t, values) => {
      const ballot = lanesWith(values, 1n), all = !values.includes(0n), any = ballot !== 0n;
      write(t, BigInt({ all, any, uni: all || !any, ballot }[mode]));
    });
  },
  activemask(d) {
    const write = d.target(d.type());
    return inWarp(d, () => 1n, (t, values) => write(t, lanesWith(values, 1n)));
  },
  match(d) {
    const mode = d.need("any", "all"), [result, flag] = d.list();
    const write = d.target(U32, result), writeFlag = flag && d.target(PRED, flag);
    return inWarp(d, d.source(d.type()), (t, values) => {
      const own = values[t.lane], all = present(values).every((value) => value === own);
      write(t, mode === "any" || all ? lanesWith(values, own) : 0n);
      writeFlag?.(t, BigInt(all));
    });
  },
  redux(d) {
    const name = d.need("add", "min", "max", "and", "or", "xor"), type = d.type(), write = d.target(type);
    const join = (a: bigint, b: bigint) =>
      ({ add: a + b, min: min(a, b), max: max(a, b), and: a & b, or: a | b, xor: a ^ b })[name];
    return inWarp(d, d.source(type), (t, values) => write(t, present(values).reduce(join)));
  },
};
