# Holds each variable of `frames.cpp` against its name, wherever the program calls `stop`.
# With `$everywhere`, it also stops at each instruction.
import json

seen, wrong = set(), []

def is_right(value, n):
    type = value.type.strip_typedefs().unqualified()
    if type.code == gdb.TYPE_CODE_FLT: return float(value) == n + 0.5
    return (int(value) - 0x100000001 * n - 700) % 256 ** type.sizeof == 0

def first_of(value):
    code = value.type.strip_typedefs().code
    return value[0] if code == gdb.TYPE_CODE_ARRAY else value["first"] if code == gdb.TYPE_CODE_STRUCT else value

def judge(frame):
    frame.select()  # An array's bound is read from the selected frame.
    line, block = frame.find_sal().line, frame.block()
    while not block.is_static:
        for symbol in block:
            if symbol.name[0] != "v" or line <= symbol.line: continue
            name = "%s.%s" % (frame.name().split("(")[0], symbol.name)
            # gdb does not know PowerPC's vector registers by the ABI's numbers.
            if is_power_pc and str(symbol.type) == "Lanes": continue
            value = symbol.value(frame)
            try:
                if value.is_optimized_out: continue
                if is_right(first_of(value), int(symbol.name[1:])): seen.add(name)
                else: wrong.append("%s is %s at line %d, %#x" % (name, value, line, frame.pc()))
            except gdb.error as error:
                if "optimized out" not in str(error): wrong.append("%s at line %d: %s" % (name, line, error))
        block = block.superblock

class Stop(gdb.Breakpoint):
    def __init__(self, place, level):
        super().__init__(place, internal=True)
        self.level = level
    def stop(self):
        judge(gdb.newest_frame().older() if self.level else gdb.newest_frame())
        return False

def length_at(pc):
    # gdb's disassembler does not know all of SystemZ's instructions.
    if is_system_z: return [2, 4, 4, 6][bytes(gdb.selected_inferior().read_memory(pc, 1))[0] >> 6]
    return main.architecture().disassemble(pc)[0]["length"]

# Out of line, gdb misreads some operands that go by the program counter.
gdb.execute("set displaced-stepping off")
gdb.execute("tbreak main")
gdb.execute("continue")
main = gdb.newest_frame()
is_system_z = "s390" in main.architecture().name()
is_power_pc = "powerpc" in main.architecture().name()
# On PowerPC, a call from the same module skips the two instructions that find the TOC.
Stop("*stop + 8" if is_power_pc else "*stop", 1)
for symbol in main.find_sal().symtab.global_block():
    if not symbol.is_function or symbol.name.startswith("main"): continue
    block = gdb.block_for_pc(int(symbol.value().address))
    while not block.function: block = block.superblock
    if gdb.convenience_variable("everywhere") or symbol.name.startswith("leaf"):
        pc = block.start
        while pc < block.end:
            # With qemu, gdb takes a stop on SystemZ for one at any breakpoint two bytes before.
            if not is_system_z or length_at(pc) > 2: Stop("*%d" % pc, 0)
            pc += length_at(pc)
gdb.execute("set backtrace past-main on")
gdb.Breakpoint("*%d" % main.older().pc())
gdb.execute("continue")
print("verdict", json.dumps({"seen": sorted(seen), "wrong": wrong}))
