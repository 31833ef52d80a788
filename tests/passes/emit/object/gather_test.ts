/** A format other than ELF reaches a file's record as neutral data, with nothing of ELF's in it. */

import { DataFixup } from "../../../../core/object/fixup.ts";
import { SectionAttribute } from "../../../../core/object/section.ts";
import { compile, stockTarget, unwrap } from "../../../../mod.ts";
import { dwarfUnwindTables } from "../../../../passes/emit/object/dwarf_cfi.ts";
import { OBJECT } from "../../../../passes/native.ts";
import { Fixup } from "../../../../targets/aarch64/encoding/fixups.ts";
import { assert } from "../../../deps.ts";

const FRAMES = { name: "__TEXT,__eh_frame", kind: "bytes", attributes: SectionAttribute.loaded };

function machObject(ir) {
  const apple = stockTarget("arm64-apple-macosx");
  let object;
  const file = {
    unwindTables: dwarfUnwindTables(FRAMES),
    canRelocate: () => true,
    hasDifferences: true,
    write(given) {
      object = given;
      return new Uint8Array();
    },
  };
  const target = { ...apple, format: { ...apple.format, file: () => file }, backEnds: { obj: OBJECT } };
  unwrap(compile(ir, { target, fileType: "obj" }));
  const sectionOf = (name) => object.sections.find((section) => section.name === name);
  const relocationsIn = (name) =>
    sectionOf(name).relocations.map(({ kind, symbol, minus }) => [kind, symbol.name, minus?.name]);
  const symbolOf = (name) => object.symbols.find((symbol) => symbol.name === name);
  return { object, sectionOf, relocationsIn, symbolOf };
}

Deno.test("Mach-O's sections, symbols and fixups are gathered as ELF's are", () => {
  const { object, sectionOf, relocationsIn, symbolOf } = machObject(`
    @zeros = hidden global [100 x i8] zeroinitializer, align 16
    @own = thread_local global i32 0
    @once = weak_odr global i32 1, section "__DATA,__mine,regular,no_dead_strip"
    @maybe = extern_weak global i32
    @type = external constant ptr
    declare void @take(ptr, ptr)
    declare i32 @personality(...)
    define void @f() personality ptr @personality {
      invoke void @take(ptr @zeros, ptr @maybe) to label %done unwind label %pad
    pad:
      landingpad {ptr, i32} catch ptr @type
      br label %done
    done:
      ret void
    }
    !llvm.linker.options = !{!0}
    !0 = !{!"-framework", !"Cocoa"}`);

  assert.deepEqual(object.sections.filter(({ name }) => !name.startsWith("__")), []);
  assert.deepEqual(object.symbols.filter(({ name }) => /^\.?L/.test(name)), []);
  assert.deepEqual([object.linkerOptions, object.isDividedAtSymbols], [[["-framework", "Cocoa"]], true]);

  const { kind, size, align } = object.sections[symbolOf("_zeros").section];
  assert.deepEqual([kind, size, align, symbolOf("_zeros").visibility], ["zeros", 100, 16, "hidden"]);
  assert.deepEqual(sectionOf("__DATA,__mine").qualifiers, ["regular", "no_dead_strip"]);
  assert.deepEqual([symbolOf("_once").binding, symbolOf("_maybe").binding], ["weak", "weak"]);
  assert.equal(object.sections[symbolOf("_own").section].kind, "threadDescriptors");

  const kindsFor = (section, name) => relocationsIn(section).filter((each) => each[1] === name).map(([kind]) => kind);
  assert.deepEqual(kindsFor("__DATA,__thread_vars", "__tlv_bootstrap"), [DataFixup.absolute64]);
  assert.deepEqual(kindsFor("__TEXT,__text", "_zeros"), [Fixup.page, Fixup.addLow]);
  assert.deepEqual(kindsFor("__TEXT,__text", "_maybe"), [Fixup.gotPage, Fixup.gotLow]);
  assert.deepEqual(kindsFor("__TEXT,__gcc_except_tab", "_type"), [DataFixup.gotRelative32]);
  assert.deepEqual(kindsFor(FRAMES.name, "_personality"), [DataFixup.relative32]);
});

Deno.test("the distance between two symbols is left to a linker that may move them apart", () => {
  const { relocationsIn } = machObject(`
    @a = global i32 1
    @b = global i32 2
    @gap = constant i64 sub (i64 ptrtoint (ptr @b to i64), i64 ptrtoint (ptr @a to i64))`);
  assert.deepEqual(relocationsIn("__DATA,__const"), [[DataFixup.absolute64, "_b", "_a"]]);
});
