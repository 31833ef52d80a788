import { Dispatcher } from "../../../cli/server/dispatcher.ts";
import { PROGRESS, STOP } from "../../../cli/server/orders.ts";
import { assert } from "../../deps.ts";
import { until } from "../../support/server.ts";

const [SMALL, LARGE] = [100, 200_000];

/** A worker that does only what the test makes it do. */
class Puppet {
  orders = [];
  assignment;
  isTerminated = false;

  postMessage(order) {
    this.orders.push(order);
    if (order.request) this.assignment = order;
  }

  terminate() {
    this.isTerminated = true;
  }

  say(data) {
    if (data.kind === "done" || data.kind === "free") this.assignment = undefined;
    this.onmessage({ data });
  }

  finish() {
    if (this.assignment?.kind !== "lead") return this.say({ kind: "free" });
    this.say({ kind: "done", result: { header: { kind: "compiled" } }, hits: 0 });
  }

  get role() {
    if (this.isTerminated || !this.assignment) return this.isTerminated ? "gone" : "free";
    const { kind, request, signals } = this.assignment;
    return `${kind} ${request.name}${signals[STOP] ? ", stopping" : ""}`;
  }
}

function stage(cores: number, patience = 60_000) {
  const workers = [], starting = [], tickets = [];
  function startWorker() {
    workers.push(new Puppet());
    starting.push(workers.at(-1));
    return workers.at(-1);
  }
  const dispatcher = new Dispatcher({ cores, patience, startWorker });
  return {
    workers,
    submit(name, size, jobs?) {
      tickets.push(dispatcher.submit({ name, jobs }, new Uint8Array(size)));
      return tickets.at(-1);
    },
    roles() {
      while (starting.length > 0) starting.shift().finish();
      return workers.map(({ role }) => role);
    },
    [Symbol.dispose]() {
      for (const ticket of tickets.reverse()) ticket.cancel();
      for (const worker of workers) if (!worker.isTerminated) worker.finish();
    },
  };
}

const verdictOf = async (ticket) => (await ticket.result).header.kind;

Deno.test("a large module gets every core, unless -j says otherwise, and a small one gets one", () => {
  const cases = [[LARGE, undefined, 3], [LARGE, 2, 2], [LARGE, 9, 3], [SMALL, undefined, 1]];
  for (const [size, jobs, threads] of cases) {
    using scene = stage(3);
    scene.submit("a", size, jobs);
    assert.deepEqual(scene.roles(), ["lead a", ...Array(threads - 1).fill("help a")]);
  }
});

Deno.test("a helper leaves for a module that waits, hands in its work, and comes back", () => {
  using scene = stage(2);
  const { submit, roles, workers } = scene;
  submit("a", LARGE);
  roles();
  workers[0].say({ kind: "queue", queue: "of a" });
  submit("b", SMALL);
  assert.deepEqual(roles(), ["lead a", "help a, stopping"]);
  workers[1].say({ kind: "share", share: "of a" });
  workers[1].finish();
  assert.deepEqual([roles(), workers[0].orders.at(-1).share], [["lead a", "lead b"], "of a"]);
  workers[1].finish();
  assert.deepEqual([roles(), workers[1].orders.at(-1).queue], [["lead a", "help a"], "of a"]);
  workers[1].finish();
  assert.deepEqual(roles(), ["lead a", "free"]);
});

Deno.test("modules go in order, but a small one does not wait for large ones", () => {
  using scene = stage(2);
  const { submit, roles, workers } = scene;
  for (const name of "abcd") submit(name, LARGE);
  for (const name of "ef") submit(name, SMALL);
  assert.deepEqual(roles(), ["lead a", "lead b", "lead e"]);
  workers[2].finish();
  assert.deepEqual(roles(), ["lead a", "lead b", "lead f"]);
  workers[2].finish();
  workers[1].finish();
  assert.deepEqual(roles(), ["lead a", "lead c", "free"]);
});

Deno.test("a cancelled module's late share does not reach the next module", async () => {
  using scene = stage(2);
  const { submit, roles, workers } = scene, ticket = submit("a", LARGE);
  roles();
  ticket.cancel();
  assert.deepEqual([await verdictOf(ticket), ...roles()], ["declined", "lead a, stopping", "help a, stopping"]);
  workers[0].finish();
  submit("b", LARGE);
  workers[1].say({ kind: "share", share: "of a" });
  assert.equal(workers[0].orders.at(-1).request.name, "b");
});

Deno.test("a worker that hangs, or does not stop, is replaced", async () => {
  using scene = stage(1, 5);
  const { submit, roles, workers } = scene, hung = submit("a", SMALL);
  roles();
  workers[0].assignment.signals[PROGRESS] = 1;
  assert.equal(await verdictOf(hung), "declined");
  const cancelled = submit("b", SMALL);
  assert.deepEqual(roles(), ["gone", "lead b"]);
  cancelled.cancel();
  await until(() => workers[1].isTerminated);
});

Deno.test("a worker that fails leaves its client to compile alone", async () => {
  using scene = stage(2);
  const { submit, roles, workers } = scene, unstarted = submit("a", SMALL);
  workers[0].onerror(new Event("error"));
  assert.deepEqual([await verdictOf(unstarted), workers.length], ["declined", 1]);
  workers[0].onmessage = () => {};
  const helped = submit("b", LARGE);
  roles();
  workers[2].onerror(new Event("error"));
  assert.deepEqual([await verdictOf(helped), ...roles()], ["declined", "gone", "lead b, stopping", "gone"]);
});

Deno.test("a swollen worker is replaced once its module is done", async () => {
  using scene = stage(1);
  const { submit, roles, workers } = scene, ticket = submit("a", SMALL);
  submit("b", SMALL);
  roles();
  workers[0].say({ kind: "swollen" });
  assert.deepEqual(roles(), ["lead a"]);
  workers[0].finish();
  assert.deepEqual([await verdictOf(ticket), ...roles()], ["compiled", "gone", "lead b"]);
});
