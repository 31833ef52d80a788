OUTPUT_FORMAT(binary)
SECTIONS {
  .bss 0x10000 (NOLOAD) : { *(.bss) }
  .text 0xf0000 : { *(.start) *(.text*) *(.rodata*) }
  .reset 0xffff0 : { *(.reset) }
  /DISCARD/ : { *(*) }
}
