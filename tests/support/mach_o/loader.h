/* What the parts of the test loader share. */
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

typedef struct {
  char name[16], segment[16];
  uint64_t address, size;
  uint32_t offset, align, relocations, relocation_count, flags, reserved[3];
} Section;

/* The loaded executable. */
typedef struct {
  uint8_t *header;
  /* Added to an address in the file, it gives the one in memory. */
  intptr_t slide;
  size_t size;
  const Section *sections[256];
  int section_count;
} Image;

extern Image image;

_Noreturn void fail(const char *format, ...);
/* The section's bytes in memory, or null if there is none of this name. */
uint8_t *find_section(const char *name);

/* The address for a name as Mach-O spells it, or null. */
void *find_import(const char *name);
/* Takes the first values of the thread-local variables, and gives the function for their descriptors. */
void *prepare_thread_locals(const uint8_t *first_values, size_t size, size_t align);
