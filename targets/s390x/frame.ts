/**
 * Frames. Every caller leaves 160 bytes above its stack pointer, where the callee saves general registers, each at eight
 * times its number. Only floats are saved in a function's own frame.
 *
 * @module
 */

import { i64 } from "../../core/dag/value_type.ts";
import { make } from "../../core/machine/code.ts";
import type { Instruction } from "../../core/machine/code.ts";
import { isSigned } from "../../core/machine/encoding.ts";
import { address, def, form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../core/machine/machine.ts";
import { bankOf, type Register } from "../../core/machine/register.ts";
import type { Features } from "../../core/target/features.ts";
import { offsetFrom, type StandardFrame, standardFrame } from "../kit/frame.ts";
import { FLOAT, FRAME_POINTER, GENERAL, LINK, REGISTERS, SCRATCH, STACK_POINTER } from "./registers.ts";

export const CALLEE_BYTES = 160;

const ADDRESS = form("la{1:y} {0}, {1}", [def(GENERAL), address(GENERAL)]);
const FAR_ADDRESS = form("lgfi %r1, {2}\nla {0}, 0(%r1,{1})", [def(GENERAL), use(GENERAL), immediate]);
const [ADD, AND] = ["aghi", "nilf"].map((name) =>
  form(`${name} {0}, {1}`, [def(GENERAL), immediate], { writesFlags: true })
);
const SUBTRACT = form("sgr {0}, {1}", [def(GENERAL), use(GENERAL)], { writesFlags: true });
const [STORE_FROM, LOAD_FROM] = ["stmg", "lmg"].map((name) =>
  form(`${name} %r{0}, %r15, {1}(%r15)`, [immediate, immediate])
);

const DESCEND = form("cli 0(%r15), 0\naghi %r15, -2048\nclgrjh %r15, %r1, .-8\nlgr %r15, %r1\ncli 0(%r15), 0", [], {
  writesFlags: true,
});
const TOUCH = form("cli 0(%r15), 0", [], { writesFlags: true });

function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  if (target === STACK_POINTER && base === target && isSigned(offset, 16)) return [make(ADD, target, BigInt(offset))];
  return [
    isSigned(offset, 20)
      ? make(ADDRESS, target, ...offsetFrom(base, offset))
      : make(FAR_ADDRESS, target, base, BigInt(offset)),
  ];
}

/** The general registers from this one on are saved, if any are. */
function firstSaved({ saved, hasCalls, hasFramePointer }: Frame): Register | undefined {
  const first = Math.min(...saved, hasFramePointer ? FRAME_POINTER : hasCalls ? LINK : STACK_POINTER);
  return first < STACK_POINTER ? first : undefined;
}

function floatsAt({ saved }: Pick<Frame, "saved">): [Register, number][] {
  return saved.filter(bankOf).map((register, i) => [register, -8 * (i + 1)]);
}

function transferFloats(frame: Frame, bytes: number, way: "load" | "store"): Instruction[] {
  return floatsAt(frame).map(([register, offset]) =>
    make(REGISTERS.movesFor(FLOAT)[way], register, ...offsetFrom(STACK_POINTER, bytes + offset))
  );
}

/** The registers from `first` on that the convention does not keep. They may hold results, so their homes are updated. */
function unkept({ registers, hasFramePointer }: Frame, first: Register): Register[] {
  return GENERAL.registers
    .filter((each) =>
      each >= first && !registers.calleeSaved.includes(each) && !(each === FRAME_POINTER && hasFramePointer)
    );
}

function moveStack(bytes: number): Instruction[] {
  return bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
}

/** `shift` moves the general registers' places up. The frame pointer points at `linkAt` in the caller's 160 bytes. */
function frameWith(shift: number, linkAt: number): StandardFrame {
  const homeOf = (register: Register): number => 8 * register + shift;
  return standardFrame({
    registers: REGISTERS,
    general: GENERAL,
    pointer: i64,
    stackAlign: 8,
    scratch: SCRATCH,
    calleeBytes: CALLEE_BYTES,
    saveAreaBytes: (frame) => 8 * floatsAt(frame).length,
    framePointerDepth: () => 0 - linkAt,
    returnAddressAt: () => homeOf(LINK) - linkAt,
    oneStepBytes: 1024,
    save(frame, bytes): { move: Instruction[]; stores: Instruction[] } {
      const first = firstSaved(frame);
      const general = first ? [make(STORE_FROM, BigInt(first), BigInt(homeOf(first)))] : [];
      return { move: [...general, ...moveStack(-bytes)], stores: transferFloats(frame, bytes, "store") };
    },
    // The stack pointer comes back with the others.
    restore(frame, bytes): Instruction[] {
      const first = firstSaved(frame);
      return [
        ...transferFloats(frame, bytes, "load"),
        ...first
          ? unkept(frame, first).map((each) =>
            make(REGISTERS.movesFor(GENERAL).store, each, ...offsetFrom(STACK_POINTER, bytes + homeOf(each)))
          )
          : [],
        ...first ? [make(LOAD_FROM, BigInt(first), BigInt(bytes + homeOf(first)))] : moveStack(bytes),
      ];
    },
    addOffset,
    subtract: (target, amount) => make(SUBTRACT, target, amount),
    alignDown: (target, align) => [make(AND, target, BigInt(-align >>> 0))],
    probes: { descend: () => make(DESCEND), touch: TOUCH },
    unwinding: {
      cfaBias: CALLEE_BYTES,
      savedAt(frame): [Register, number][] {
        const first = firstSaved(frame) ?? 16;
        return [
          ...Array.from({ length: 16 - first }, (_, i): [Register, number] => [first + i, homeOf(first + i)]),
          ...floatsAt(frame),
        ];
      },
    },
  });
}

/** Whenever the stack pointer has moved, the word at `linkAt` above it is given the caller's stack pointer. */
function withBackChain(plain: FrameLowering, linkAt: number): FrameLowering {
  const link = ({ hasFramePointer, saveBytes, localBytes }: Frame): Instruction[] => [
    ...hasFramePointer
      ? addOffset(SCRATCH, FRAME_POINTER, 0 - linkAt)
      : addOffset(SCRATCH, STACK_POINTER, saveBytes + localBytes),
    make(REGISTERS.movesFor(GENERAL).store, SCRATCH, ...offsetFrom(STACK_POINTER, linkAt)),
  ];
  return {
    ...plain,
    linksFrames: true,
    prologue: (frame) => [...plain.prologue(frame), ...frame.outgoingBytes > 0 ? link(frame) : []],
    finish(instruction, frame): readonly Instruction[] | undefined {
      const code = plain.finish(instruction, frame);
      return code && instruction.form.needsFramePointer ? [...code, ...link(frame)] : code;
    },
  };
}

/** A packed stack has its link in the last of the 160 bytes, with r15 just below. Without a link, none can tell. */
export function frameFor(features: Features): StandardFrame {
  if (!features.has("backchain")) return frameWith(0, 0);
  const linkAt = features.has("packed-stack") ? CALLEE_BYTES - 8 : 0;
  const frame = frameWith(linkAt && linkAt - 8 * (STACK_POINTER + 1), linkAt);
  return { ...frame, lowering: withBackChain(frame.lowering, linkAt) };
}
