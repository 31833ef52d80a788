/**
 * Products, quotients, bit fields, extensions, saturation, and arithmetic on the parts of a word.
 *
 * @module
 */

import { COUNTER } from "../registers.ts";
import { type Argument, Shift } from "./argument.ts";
import {
  armShift,
  type Details,
  type Either,
  type Field,
  field,
  general,
  isGeneral,
  notCounter,
  only,
  placed,
  provided,
  type Row,
  rows,
  shiftFields,
  thumbAmount,
  thumbShift,
  UNFIT,
  unlike,
} from "./rows.ts";

/** By name: the opcodes in A32 and in T32. */
type Pairs = Readonly<Record<string, readonly [arm: number, thumb: number]>>;

/** Each instruction with each suffix, which adds its bits to the opcodes. */
function suffixed(stems: Pairs, suffixes: Pairs): Pairs {
  return Object.fromEntries(
    Object.entries(stems).flatMap(([stem, [arm, thumb]]) =>
      Object.entries(suffixes).map(([suffix, bits]) => [stem + suffix, [arm + bits[0], thumb + bits[1]]])
    ),
  );
}

/** Which halves are multiplied, whether one operand's are exchanged, and whether the result is rounded. */
const HALF: Pairs = { b: [0, 0], t: [0x40, 0x10] };
const HALVES = suffixed({ b: [0, 0], t: [0x20, 0x20] }, HALF);
const EXCHANGED: Pairs = { "": [0, 0], x: [0x20, 0x10] };
const ROUNDED: Pairs = { "": [0, 0], r: [0x20, 0x10] };

const products = (): Pairs => ({
  mul: [0xe0000090, 0xfb00f000],
  muls: [0xe0100090, UNFIT],
  sdiv: [0xe710f010, 0xfb90f0f0],
  udiv: [0xe730f010, 0xfbb0f0f0],
  usad8: [0xe780f010, 0xfb70f000],
  ...suffixed({ smul: [0xe1600080, 0xfb10f000] }, HALVES),
  ...suffixed({ smulw: [0xe12000a0, 0xfb30f000] }, HALF),
  ...suffixed({ smuad: [0xe700f010, 0xfb20f000], smusd: [0xe700f050, 0xfb40f000] }, EXCHANGED),
  ...suffixed({ smmul: [0xe750f010, 0xfb50f000] }, ROUNDED),
});

const accumulations = (): Pairs => ({
  mla: [0xe0200090, 0xfb000000],
  mlas: [0xe0300090, UNFIT],
  mls: [0xe0600090, 0xfb000010],
  usada8: [0xe7800010, 0xfb700000],
  ...suffixed({ smla: [0xe1000080, 0xfb100000] }, HALVES),
  ...suffixed({ smlaw: [0xe1200080, 0xfb300000] }, HALF),
  ...suffixed({ smlad: [0xe7000010, 0xfb200000], smlsd: [0xe7000050, 0xfb400000] }, EXCHANGED),
  ...suffixed({ smmla: [0xe7500010, 0xfb500000], smmls: [0xe75000d0, 0xfb600000] }, ROUNDED),
});

const longProducts = (): Pairs => ({
  umaal: [0xe0400090, 0xfbe00060],
  ...suffixed({
    umull: [0xe0800090, 0xfba00000],
    umlal: [0xe0a00090, 0xfbe00000],
    smull: [0xe0c00090, 0xfb800000],
    smlal: [0xe0e00090, 0xfbc00000],
  }, { "": [0, 0], s: [0x100000, UNFIT] }),
  ...suffixed({ smlal: [0xe1400080, 0xfbc00080] }, HALVES),
  ...suffixed({ smlald: [0xe7400010, 0xfbc000c0], smlsld: [0xe7400050, 0xfbd000c0] }, EXCHANGED),
});

// deno-fmt-ignore
const parallel = (): Pairs => suffixed({
  s: [0xe6100f10, 0xfa80f000], q: [0xe6200f10, 0xfa80f010], sh: [0xe6300f10, 0xfa80f020],
  u: [0xe6500f10, 0xfa80f040], uq: [0xe6600f10, 0xfa80f050], uh: [0xe6700f10, 0xfa80f060],
}, {
  add16: [0x00, 0x100000], asx: [0x20, 0x200000], sax: [0x40, 0x600000], sub16: [0x60, 0x500000],
  add8: [0x80, 0x000000], sub8: [0xe0, 0x400000],
});

const checksums = (): Pairs =>
  suffixed(
    { crc32: [0xe1000040, 0xfac0f080], crc32c: [0xe1000240, 0xfad0f080] },
    { b: [0, 0], h: [0x200000, 0x10], w: [0x400000, 0x20] },
  );

// deno-fmt-ignore
const SATURATING: Pairs = {
  qadd: [0xe1000050, 0xfa80f080], qsub: [0xe1200050, 0xfa80f0a0],
  qdadd: [0xe1400050, 0xfa80f090], qdsub: [0xe1600050, 0xfa80f0b0],
};

// deno-fmt-ignore
const UNARY: Pairs = {
  rev: [0xe6bf0f30, 0xfa90f080], rev16: [0xe6bf0fb0, 0xfa90f090], rbit: [0xe6ff0f30, 0xfa90f0a0],
  revsh: [0xe6ff0fb0, 0xfa90f0b0], clz: [0xe16f0f10, 0xfab0f080],
};

/** With pc for the addend, each only extends, and drops the `a` from its name. */
// deno-fmt-ignore
const EXTENDING: Pairs = {
  sxtab16: [0xe6800070, 0xfa20f080], sxtab: [0xe6a00070, 0xfa40f080], sxtah: [0xe6b00070, 0xfa00f080],
  uxtab16: [0xe6c00070, 0xfa30f080], uxtab: [0xe6e00070, 0xfa50f080], uxtah: [0xe6f00070, 0xfa10f080],
};

export function mediaRows(either: Either): Row[] {
  const both = (pairs: Pairs, fields: readonly Field[], details?: Details): Row[] =>
    Object.entries(pairs).flatMap(([name, opcodes]) => rows({ [name]: either(...opcodes) }, fields, details));
  const at = (arm: number, thumb: number): Field => either(notCounter(arm), general(thumb));
  const [d, n, m] = [at(12, 8), at(16, 16), at(0, 0)];
  const factors = [at(0, 16), at(8, 0)];
  /** A register that may be shifted. */
  const shifted = (position: number, bits: (operand: Argument) => number, shapes = "rx"): Field =>
    field(shapes, (x) => provided(either(x.register !== COUNTER, isGeneral(x)), (x.register << position) + bits(x)));
  const rotated = shifted(
    0,
    ({ shape, shift, amount }) => provided(shape === "r" || shift === Shift.ror, placed(amount / 8, 2, either(10, 4))),
  );

  function bitFields(): Row[] {
    const lowest = field("i", ({ value }) => either(placed(value, 5, 7), thumbAmount(value)));
    /** A field says where it ends: counted from bit 0 if it is written, and from its start if it is read. */
    const width = (isWritten: boolean): Field =>
      field("i", ({ value }, all) => {
        const start = all.at(-2)!.value;
        return provided(value > 0 && start + value <= 32, (isWritten ? start : 0) + value - 1 << either(16, 0));
      });
    return [
      ...both({ bfc: [0xe7c0001f, 0xf36f0000] }, [d, lowest, width(true)]),
      ...both({ bfi: [0xe7c00010, 0xf3600000] }, [d, at(0, 16), lowest, width(true)]),
      ...both({ sbfx: [0xe7a00050, 0xf3400000], ubfx: [0xe7e00050, 0xf3c00000] }, [d, at(0, 16), lowest, width(false)]),
    ];
  }

  function saturations(): Row[] {
    const limit = (bits: number, least: number): Field =>
      field("i", ({ value }) => placed(value - least, bits, either(16, 0)));
    const source = shifted(either(0, 16), ({ shift, amount }) => {
      const [kind] = shiftFields(shift, amount);
      const bits = either(armShift(shift, amount), thumbAmount(amount) + (kind << 20));
      return provided(kind === Shift.lsl || kind === Shift.asr, bits);
    });
    return [
      ...both({ ssat: [0xe6a00010, 0xf3000000] }, [d, limit(5, 1), source]),
      ...both({ usat: [0xe6e00010, 0xf3800000] }, [d, limit(5, 0), source]),
      ...both({ ssat16: [0xe6a00f30, 0xf3200000] }, [d, limit(4, 1), at(0, 16)]),
      ...both({ usat16: [0xe6e00f30, 0xf3a00000] }, [d, limit(4, 0), at(0, 16)]),
      ...both(SATURATING, [d, m, n]),
    ];
  }

  /** The kind of shift tells the two apart. Without one, `pkhtb` is `pkhbt` the other way round. */
  function packings(): Row[] {
    const opcodes = [0xe6800010, 0xeac00000] as const;
    const shiftBits = ({ shift, amount }: Argument): number => either(armShift, thumbShift)(shift, amount);
    return [
      ...both({ pkhbt: opcodes }, [d, n, only(shifted(0, shiftBits), ({ shift }) => shift === Shift.lsl)]),
      ...both({ pkhtb: opcodes }, [
        d,
        n,
        only(shifted(0, shiftBits, "x"), (x) => x.shift === Shift.asr && x.amount > 0),
      ]),
      ...both({ pkhtb: opcodes }, [d, m, n]),
    ];
  }

  return [
    ...both(products(), [at(16, 8), ...factors]),
    ...both(accumulations(), [at(16, 8), ...factors, at(12, 12)]),
    ...both(longProducts(), [at(12, 12), unlike(at(16, 8), 0), ...factors]),
    ...both({ ...parallel(), sel: [0xe6800fb0, 0xfaa0f080] }, [d, n, m]),
    ...both(checksums(), [d, n, m], { isUnconditional: true }),
    // T32 names the source twice.
    ...both(UNARY, [d, either(m, field("r", (r) => provided(isGeneral(r), r.register * 0x10001)))]),
    ...both(EXTENDING, [d, n, rotated]),
    ...both(EXTENDING, [d, rotated]).map((row) => ({
      ...row,
      name: row.name.replace("a", ""),
      opcode: row.opcode + 0xf0000,
    })),
    ...bitFields(),
    ...saturations(),
    ...packings(),
  ];
}
