/**
 * How each front end builds its program: by itself, and with seldag in place of LLVM's code generator. All keep their
 * default settings. The commands are for a shell, in a folder that holds the program, with `seldag` on the path.
 */

export interface Language {
  name: string;
  /** The compiler, and how it tells its version. */
  version: string;
  source: string;
  /** Makes `theirs`. */
  alone: string;
  /** Makes `ours`. */
  withSeldag: string;
}

const COMPILE = "seldag -filetype=obj ledger.bc -o ours.o";

export const LANGUAGES: Language[] = [{
  name: "Zig",
  version: "zig version",
  source: "ledger.zig",
  alone: "zig build-exe ledger.zig -femit-bin=theirs",
  withSeldag: `zig build-exe ledger.zig -femit-llvm-bc -fno-emit-bin && ${COMPILE} &&
    zig build-exe ours.o -fcompiler-rt -femit-bin=ours`,
}, {
  name: "Crystal",
  version: "crystal --version",
  source: "ledger.cr",
  alone: "crystal build ledger.cr -o theirs",
  // For another machine, Crystal prints the command that links its object.
  withSeldag: `link=$(crystal build ledger.cr --emit llvm-ir --cross-compile -o ledger) &&
    seldag -filetype=obj ledger.ll -o ledger.o && eval "$link" && mv ledger ours`,
}, {
  name: "D",
  version: "ldc2 --version",
  source: "ledger.d",
  alone: "ldc2 ledger.d -of=theirs",
  withSeldag: `ldc2 -output-bc ledger.d && ${COMPILE} && ldc2 ours.o -of=ours`,
}, {
  name: "Fortran",
  version: "flang-22 --version",
  source: "ledger.f90",
  alone: "flang-22 ledger.f90 -o theirs",
  withSeldag: `flang-22 -c -emit-llvm ledger.f90 && ${COMPILE} && flang-22 ours.o -o ours`,
}, {
  name: "Haskell",
  version: "ghc --version",
  source: "Ledger.hs",
  alone: "ghc Ledger.hs -outputdir native -o theirs",
  withSeldag: "ghc -fllvm -pgmlc seldag Ledger.hs -o ours",
}];
