/**
 * A shadow stack (Henderson, "Accurate Garbage Collection in an Uncooperative Environment", 2002), laid out as `llc`'s.
 *
 * A function's roots move into one record, after a link to its caller's record and the address of its frame map. The
 * record heads `llvm_gc_root_chain` from the function's entry until it is left, by a return or by an exception. So each
 * call that may throw becomes an invoke of a cleanup, and each landing pad passes on what it does not catch.
 *
 * Under any collector, roots start as null, and `llvm.gcread` and `llvm.gcwrite` are plain accesses.
 *
 * Requires: the body has been verified, and the module has been through `withCollectors`.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type {
  Alloca,
  Body,
  Call,
  CatchSwitch,
  FuncletPad,
  Instruction,
  LandingPad,
  Terminator,
} from "../../../core/ir/instruction.ts";
import type { Global, GlobalFunction, Module } from "../../../core/ir/module.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import { integerType, pointerType, structType, TOKEN } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { addressOf, BodyWriter, type Place, scalar } from "../build/body_writer.ts";
import { collectorIntrinsic, mayUnwind, type Root, rootsOf } from "./roots.ts";

export const SHADOW_STACK = "shadow-stack";
export const CHAIN = "llvm_gc_root_chain";

const POINTER = pointerType();
const SELECTOR = integerType(32);
const EXCEPTION = structType([POINTER, SELECTOR]);

export function frameMapName({ index }: GlobalFunction): string {
  return `__gc_frame_map.${index}`;
}

const globalsByName = new WeakMap<Module, ReadonlyMap<string, Global>>();

function globalNamed(name: string, module: Module): Global | undefined {
  if (!globalsByName.has(module)) globalsByName.set(module, new Map(module.globals.map((each) => [each.name, each])));
  return globalsByName.get(module)!.get(name);
}

/** For the cache: all that code depends on in the chain's head, which a function reaches without mentioning it. */
export function describeChain(module: Module): string {
  const { index, linkage, visibility, dsoLocal, threadLocal, isDeclaration, addressSpace } =
    globalNamed(CHAIN, module) ?? {};
  return [index, linkage, visibility, dsoLocal, threadLocal, isDeclaration, addressSpace].join();
}

export function lowerCollector(body: Body, flow: ControlFlow, lowering: Lowering): Body {
  return new Rewriter(body, rootsOf(body, flow.order), lowering).run();
}

class Rewriter {
  readonly #out: BodyWriter;
  /** Where each root lies in the record. */
  readonly #homes = new Map<Instruction, Place>();
  #record: Place | undefined;
  /** Whether an exception must take the record off the chain. */
  #guards = false;
  #cleanup: number | undefined;
  /** By old block: the block that now ends it. */
  readonly #exits = new Map<number, number>();

  constructor(
    private readonly body: Body,
    private readonly roots: readonly Root[],
    private readonly lowering: Lowering,
  ) {
    this.#out = new BodyWriter(body, lowering.layout);
  }

  run(): Body {
    const out = this.#out;
    const { function: owner } = this.lowering;
    out.position = owner.position;
    if (owner.collector === SHADOW_STACK && this.roots.length > 0) this.#push();
    const rooted = new Set<Instruction>(this.roots.map(({ alloca }) => alloca));
    this.body.blocks.forEach(({ instructions }, block) => {
      out.moveTo(block);
      let isLinked = this.#record !== undefined;
      for (const instruction of instructions) {
        const { opcode, position } = instruction;
        out.position = position;
        if (
          isLinked && (opcode === "ret" || opcode === "resume" || opcode === "call" && instruction.tail === "musttail")
        ) {
          this.#pop();
          isLinked = false;
        }
        if (opcode === "alloca" && rooted.has(instruction)) this.#placeRoot(instruction);
        else if (!this.#lowerIntrinsic(instruction)) this.#guards ? this.#guard(instruction) : out.add(instruction);
      }
      this.#exits.set(block, out.block);
    });
    for (const block of this.body.blocks.keys()) out.reroute(block, this.#exits);
    return out.finish();
  }

  #word(address: Value): Place {
    return { address, align: this.lowering.layout.alignOf(address.type) };
  }

  get #chain(): Place {
    return this.#word(addressOf(globalNamed(CHAIN, this.lowering.module)!));
  }

  #push(): void {
    const out = this.#out;
    const { function: owner, layout, module, target } = this.lowering;
    const type = structType([POINTER, POINTER, ...this.roots.map(({ alloca }) => alloca.allocated)]);
    const record = out.temporary(type);
    this.#record = record;
    const unwinds = !owner.signature.attributes.has("nounwind") && !target.legality.lacksRuntime;
    this.#guards = unwinds && owner.personality !== undefined;
    out.inPrologue(() => {
      const [link, map, ...homes] = layout.fieldOffsets(type).map((offset) => out.offset(record, offset));
      this.roots.forEach(({ alloca }, i) => {
        this.#homes.set(alloca, homes[i]);
        out.store({ kind: "zero", type: alloca.allocated }, homes[i]);
      });
      out.store(out.load(out.local(POINTER), this.#chain), link);
      out.store(addressOf(globalNamed(frameMapName(owner), module)!), map);
      out.store(record.address, this.#chain);
    });
  }

  #pop(): void {
    this.#out.store(this.#out.load(this.#out.local(POINTER), this.#record!), this.#chain);
  }

  #placeRoot(alloca: Alloca): void {
    const out = this.#out;
    const { type, result, allocated, align, position } = alloca;
    const home = this.#homes.get(alloca);
    if (home === undefined) {
      out.add(alloca);
      return out.store({ kind: "zero", type: allocated }, { address: result!, align });
    }
    if (align > Math.max(home.align, this.lowering.layout.alignOf(allocated))) {
      refuse(`Cannot align a root to ${align} bytes: the collector decides where it lies`, position);
    }
    out.add(out.make(type === POINTER ? "bitcast" : "addrspacecast", result, [home.address], {}));
  }

  /** Tells whether the instruction calls one of the collector's intrinsics. */
  #lowerIntrinsic(instruction: Instruction): boolean {
    const { operands, result } = instruction;
    const name = collectorIntrinsic(instruction);
    if (name === "llvm.gcread") this.#out.load(result!, this.#word(operands[2]));
    if (name === "llvm.gcwrite") this.#out.store(operands[1], this.#word(operands[3]));
    return name !== undefined;
  }

  /** Adds the instruction, so that whatever it would unwind to the caller goes by the cleanup. */
  #guard(instruction: Instruction): void {
    const out = this.#out;
    const { opcode, operands } = instruction;
    if (opcode === "landingpad") return this.#guardLandingPad(instruction);
    if (mayUnwind(instruction)) {
      const onward = out.newBlock();
      const targets = [onward, this.#cleanupPad()];
      out.add(Object.assign(redraft(instruction, operands), { opcode: "invoke", tail: "none", targets }) as Call);
      return out.moveTo(onward);
    }
    const exit = instruction as CatchSwitch;
    const leaves = opcode === "catchswitch"
      ? exit.targets.length === exit.blocks.length
      : opcode === "cleanupret" && exit.targets.length === 0;
    out.add(leaves ? Object.assign(redraft(exit, operands), { targets: [...exit.targets, this.#cleanupPad()] }) : exit);
  }

  /** The unwinder skips a pad whose clauses do not match, unless it is a cleanup. Then the selector is zero. */
  #guardLandingPad(pad: LandingPad): void {
    const out = this.#out;
    const { type, result, cleanup, clauses, operands, position } = pad;
    if (cleanup || operands.some(({ kind }, i) => kind === "zero" && clauses[i] === "catch")) return out.add(pad);
    if (type.kind !== "struct" || type.fields[1]?.kind !== "integer") {
      refuse("Cannot compile this landing pad with a shadow stack: it must receive a selector", position);
    }
    out.add(Object.assign(redraft(pad, operands), { cleanup: true }));
    const selector = out.compute("extractvalue", type.fields[1], [result!], { indices: [1] });
    const isCaught = out.compute("icmp", integerType(1), [selector, scalar(selector.type, 0)], {
      indices: [Condition.ne],
    });
    const [caught, passed] = [out.newBlock(), out.newBlock()];
    out.end("br", [isCaught], [caught, passed]);
    out.moveTo(passed);
    this.#popAndGoOn("resume", result!);
    out.moveTo(caught);
  }

  #popAndGoOn(opcode: "resume" | "cleanupret", exception: Local): void {
    this.#pop();
    this.#out.add(this.#out.make<Terminator>(opcode, undefined, [exception], {}));
  }

  #cleanupPad(): number {
    if (this.#cleanup !== undefined) return this.#cleanup;
    const out = this.#out;
    const { block } = out;
    const hasFunclets = this.lowering.target.lowerFunclets !== undefined;
    const exception = out.local(hasFunclets ? TOKEN : EXCEPTION);
    this.#cleanup = out.newBlock();
    out.moveTo(this.#cleanup);
    out.add(
      hasFunclets
        ? out.make<FuncletPad>("cleanuppad", exception, [{ kind: "zero", type: TOKEN }], {})
        : out.make<LandingPad>("landingpad", exception, [], { cleanup: true, clauses: [] }),
    );
    this.#popAndGoOn(hasFunclets ? "cleanupret" : "resume", exception);
    out.moveTo(block);
    return this.#cleanup;
  }
}
