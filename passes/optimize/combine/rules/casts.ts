/**
 * Rules for extensions, truncations and conversions.
 *
 * @module
 */

import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { flagged, named, tree } from "../../../../core/pattern/term.ts";
import { anyext, sext, sextInReg, trunc, zext } from "../../../../core/pattern/trees.ts";
import { bits, inner, isNarrower, isNonNegative, k, possibleOnes, root, sameWidth, x } from "./vocabulary.ts";

export function castRules(): Rule[] {
  const truncated = named(inner, trunc(x));
  const dropsZeros = e.isFalse(e.shiftRight(possibleOnes(x), e.width(inner)));
  const dropsSignCopies = e.less(e.minus(e.width(x), e.width(inner)), e.signBits(x));
  return [
    ...[Op.zext, Op.sext, Op.anyext].flatMap((op) => {
      const name = Op[op];
      const extended = tree(op, [x]);
      const roundTrip = named(root, trunc(extended));
      return [
        rule(`${name}-twice`, tree(op, [extended]), { to: extended }),
        rule(`trunc-undoes-${name}`, roundTrip, { when: sameWidth(root, x), to: x }),
        rule(`trunc-shortens-${name}`, roundTrip, { when: isNarrower(x, root), to: extended }),
        rule(`trunc-passes-${name}`, roundTrip, { when: isNarrower(root, x), to: trunc(x) }),
      ];
    }),
    rule("trunc-twice", trunc(trunc(x)), { to: trunc(x) }),
    ...[zext, sext].map((extend) => rule(`anyext-of-${Op[extend().op]}`, anyext(extend(x)), { to: extend(x) })),
    ...([[zext, "zext", dropsZeros], [sext, "sext", dropsSignCopies]] as const).flatMap((
      [extend, name, isLossless],
    ) => [
      rule(`${name}-restores-trunc`, named(root, extend(truncated)), {
        when: e.all(sameWidth(root, x), isLossless),
        to: x,
      }),
      rule(`${name}-passes-trunc`, named(root, extend(truncated)), {
        when: e.all(isNarrower(x, root), isLossless),
        to: extend(x),
      }),
      rule(`${name}-shortens-trunc`, named(root, extend(truncated)), {
        when: e.all(isNarrower(root, x), isLossless),
        to: trunc(x),
      }),
    ]),
    rule("sext-of-non-negative", sext(x), { when: isNonNegative(x), to: zext(x) }),
    rule("anyext-restores-trunc", named(root, anyext(truncated)), { when: sameWidth(root, x), to: x }),
    rule("sext-in-reg-of-extended", sextInReg(bits, x), {
      when: e.less(e.minus(e.width(x), bits), e.signBits(x)),
      to: x,
    }),
    rule("sext-in-reg-of-anyext", sextInReg(bits, anyext(x)), { when: e.equal(bits, e.width(x)), to: sext(x) }),
    rule("sext-in-reg-of-zext", sextInReg(bits, zext(x)), { when: e.equal(bits, e.width(x)), to: sext(x) }),
    rule("sext-in-reg-twice", sextInReg(bits, sextInReg(k, x)), { when: e.less(bits, k), to: sextInReg(bits, x) }),
    rule("freeze-twice", tree(Op.freeze, [named(inner, tree(Op.freeze, [x]))]), { stage: "early", to: inner }),

    rule("fpext-twice", tree(Op.fpext, [tree(Op.fpext, [x])]), { to: tree(Op.fpext, [x]) }),
    // Two formats share the width 16.
    rule("fptrunc-undoes-fpext", named(root, tree(Op.fptrunc, [tree(Op.fpext, [x])])), {
      when: e.all(sameWidth(root, x), e.less(16, e.width(x))),
      to: x,
    }),
    // A float of 32 bits or more holds every integer of half its width.
    ...([[Op.fptosi, Op.sitofp], [Op.fptoui, Op.uitofp]] as const).map(([back, forth]) =>
      rule(`${Op[back]}-undoes-${Op[forth]}`, named(root, tree(back, [named(inner, tree(forth, [x]))])), {
        when: e.all(
          sameWidth(root, x),
          e.less(16, e.width(inner)),
          e.within(e.times(e.width(x), 2), 0, e.width(inner)),
        ),
        to: x,
      })
    ),
    rule("uitofp-of-non-negative", tree(Op.uitofp, [x]), { when: isNonNegative(x), to: tree(Op.sitofp, [x]) }),
    rule("uitofp-promised-non-negative", flagged(Flag.nneg, tree(Op.uitofp, [x])), {
      stage: "early",
      to: tree(Op.sitofp, [x]),
    }),
  ];
}
