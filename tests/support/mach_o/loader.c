/*
 * Runs a linked Mach-O executable on Linux, for tests: `loader PROGRAM ARGUMENTS...`.
 *
 * It does dyld's work in dyld's order. It maps the segments at an address that the file does not expect, applies the
 * rebases and binds (as classic opcodes or as chained fixups), protects the segments, fills in the thread-local
 * descriptors, and runs the initializers and `main`. Imports are bound at once, to glibc. It fails with status 127.
 */
#include "loader.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __aarch64__
enum { CPU_TYPE = 0x0100000c, PAGE = 16384 };
#else
enum { CPU_TYPE = 0x01000007, PAGE = 4096 };
#endif

enum { EXECUTABLE = 2, HAS_THREAD_LOCALS = 0x800000, POSITION_INDEPENDENT = 0x200000, READ_ONLY_AFTER_FIXUPS = 0x10 };
/* Load commands, without the bit that says that a loader must know them. */
enum { SEGMENT = 0x19, DYLD_INFO = 0x22, MAIN = 0x28, EXPORTS_TRIE = 0x33, CHAINED_FIXUPS = 0x34 };
/* Types of sections. */
enum { INITIALIZERS = 9, TERMINATORS = 10, THREAD_DATA = 17, THREAD_ZEROS = 18, DESCRIPTORS = 19, INITIALIZER_OFFSETS = 22 };
/* The libraries of a bind that look in the executable too. */
enum { SELF = 0, MAIN_EXECUTABLE = -1, FLAT_LOOKUP = -2, WEAK_LOOKUP = -3 };

typedef struct {
  uint32_t magic, cpu_type, cpu_subtype, type, command_count, command_bytes, flags, reserved;
} Header;

typedef struct {
  uint32_t command, bytes;
  char name[16];
  uint64_t address, size, offset, file_size;
  uint32_t most_access, access, section_count, flags;
  Section sections[];
} Segment;

typedef struct {
  uint32_t offset, size;
} Range;

typedef struct {
  Range rebases, binds, weak_binds, lazy_binds, exports;
} DyldInfo;

Image image;
static const uint8_t *file;
static const Segment *segments[32];
static int segment_count;
static DyldInfo info;

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("loader: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  _exit(127);
}

static uint8_t *in_memory(uint64_t address) { return (uint8_t *)(address + image.slide); }

uint8_t *find_section(const char *name) {
  for (int i = 0; i < image.section_count; i++)
    if (!strncmp(image.sections[i]->name, name, 16)) return in_memory(image.sections[i]->address);
  return NULL;
}

static uint64_t read_leb(const uint8_t **at, int is_signed) {
  uint64_t value = 0;
  int shift = 0;
  uint8_t byte;
  do {
    byte = *(*at)++;
    value |= (uint64_t)(byte & 127) << shift;
    shift += 7;
  } while (byte & 128);
  return is_signed && shift < 64 && byte & 64 ? value | ~0ull << shift : value;
}

static uint64_t uleb(const uint8_t **at) { return read_leb(at, 0); }

/* Walks the trie of exports, whose edges are pieces of names. */
static void *find_export(const char *name) {
  if (!info.exports.size) return NULL;
  const uint8_t *trie = file + info.exports.offset, *at = trie;
  for (;;) {
    uint64_t own_bytes = uleb(&at);
    if (!*name && own_bytes) {
      uleb(&at);
      return image.header + uleb(&at);
    }
    at += own_bytes;
    for (int edges = *at++;; edges--) {
      if (!edges) return NULL;
      const char *piece = (const char *)at;
      size_t length = strlen(piece);
      at += length + 1;
      uint64_t child = uleb(&at);
      if (strncmp(name, piece, length)) continue;
      name += length;
      at = trie + child;
      break;
    }
  }
}

static uint64_t resolve(const char *name, int library, int is_weak_import) {
  void *found = library <= SELF ? find_export(name) : NULL;
  if (!found && library != SELF && library != MAIN_EXECUTABLE) found = find_import(name);
  if (!found && !is_weak_import) fail("nothing defines %s", name);
  return (uint64_t)found;
}

/* The word at an offset in a segment. As on macOS, it must be writable. */
static uint64_t *word_at(int index, uint64_t offset) {
  if (index >= segment_count || offset + 8 > segments[index]->size || !(segments[index]->access & PROT_WRITE))
    fail("a fixup lies outside the writable segments");
  return (uint64_t *)in_memory(segments[index]->address + offset);
}

static void run_rebases(Range range) {
  int segment = 0;
  uint64_t offset = 0;
  for (const uint8_t *at = file + range.offset, *end = at + range.size; at < end;) {
    int opcode = *at >> 4, immediate = *at++ & 15;
    uint64_t count = 0, skip = 0;
    switch (opcode) {
      case 0: return;
      case 1: if (immediate != 1) fail("a rebase is not of a pointer"); break;
      case 2: segment = immediate, offset = uleb(&at); break;
      case 3: offset += uleb(&at); break;
      case 4: offset += 8 * immediate; break;
      case 5: count = immediate; break;
      case 6: count = uleb(&at); break;
      case 7: count = 1, skip = uleb(&at); break;
      case 8: count = uleb(&at), skip = uleb(&at); break;
      default: fail("unknown rebase opcode %d", opcode);
    }
    for (; count > 0; count--, offset += 8 + skip) *word_at(segment, offset) += image.slide;
  }
}

/* In the lazy binds, the opcode "done" ends only one entry. */
static void run_binds(Range range, int library, int is_lazy) {
  const char *name = "";
  int segment = 0, is_weak_import = 0;
  uint64_t offset = 0, addend = 0;
  for (const uint8_t *at = file + range.offset, *end = at + range.size; at < end;) {
    int opcode = *at >> 4, immediate = *at++ & 15;
    uint64_t count = 0, skip = 0;
    switch (opcode) {
      case 0: if (!is_lazy) return; break;
      case 1: library = immediate; break;
      case 2: library = uleb(&at); break;
      case 3: library = immediate ? immediate - 16 : SELF; break;
      case 4: name = (const char *)at, at += strlen(name) + 1, is_weak_import = immediate & 1; break;
      case 5: if (immediate != 1) fail("a bind is not of a pointer"); break;
      case 6: addend = read_leb(&at, 1); break;
      case 7: segment = immediate, offset = uleb(&at); break;
      case 8: offset += uleb(&at); break;
      case 9: count = 1; break;
      case 10: count = 1, skip = uleb(&at); break;
      case 11: count = 1, skip = 8 * immediate; break;
      case 12: count = uleb(&at), skip = uleb(&at); break;
      default: fail("unknown bind opcode %d", opcode);
    }
    for (; count > 0; count--, offset += 8 + skip) *word_at(segment, offset) = resolve(name, library, is_weak_import) + addend;
  }
}

typedef struct {
  uint32_t version, starts, imports, names, import_count, import_format, name_format;
} ChainHeader;

typedef struct {
  uint32_t size;
  uint16_t page_size, pointer_format;
  uint64_t segment_offset;
  uint32_t most_valid;
  uint16_t page_count, page_starts[];
} ChainStarts;

/* An import has 4 bytes, 4 and an addend of 4, or 8 and an addend of 8. */
static uint64_t chained_import(const ChainHeader *header, uint32_t index) {
  const char *names = (const char *)header + header->names;
  const uint8_t *imports = (const uint8_t *)header + header->imports;
  if (index >= header->import_count) fail("a chain names import %u of %u", index, header->import_count);
  if (header->import_format == 3) {
    const uint64_t *entry = (const uint64_t *)imports + 2 * index;
    return resolve(names + (*entry >> 32), (int16_t)*entry, *entry >> 16 & 1) + entry[1];
  }
  const uint32_t *entry = (const uint32_t *)imports + header->import_format * index;
  return resolve(names + (*entry >> 9), (int8_t)*entry, *entry >> 8 & 1) + (header->import_format == 2 ? (int32_t)entry[1] : 0);
}

/* Each word of a chain is a rebase or a bind, and says how far on the next one is. */
static void run_chains(const ChainHeader *header) {
  enum { ADDRESSES = 2, OFFSETS = 6, NO_CHAIN = 0xffff };
  const uint32_t *by_segment = (const uint32_t *)((const uint8_t *)header + header->starts);
  for (uint32_t segment = 0; segment < by_segment[0]; segment++) {
    if (!by_segment[1 + segment]) continue;
    const ChainStarts *starts = (const ChainStarts *)((const uint8_t *)by_segment + by_segment[1 + segment]);
    int format = starts->pointer_format;
    if (format != ADDRESSES && format != OFFSETS) fail("unknown format of chained pointers %d", format);
    if ((uint8_t *)word_at(segment, 0) != image.header + starts->segment_offset) fail("a chain is not in its segment");
    for (uint64_t page = 0; page < starts->page_count; page++) {
      if (starts->page_starts[page] == NO_CHAIN) continue;
      for (uint64_t offset = page * starts->page_size + starts->page_starts[page], step = 1; step; offset += step) {
        uint64_t *word = word_at(segment, offset), link = *word;
        uint64_t base = format == OFFSETS ? (uint64_t)image.header : (uint64_t)image.slide;
        step = 4 * (link >> 51 & 0xfff);
        if (link >> 63) *word = chained_import(header, link & 0xffffff) + (link >> 24 & 0xff);
        else *word = base + (link & 0xfffffffff) + (link >> 36 << 56);
      }
    }
  }
}

/* The segment that only keeps the lowest addresses free has no access. */
static void map_segments(void) {
  uint64_t low = -1, high = 0;
  for (int i = 0; i < segment_count; i++) {
    const Segment *segment = segments[i];
    if (segment->address % PAGE || segment->file_size && segment->offset % PAGE) fail("%.16s starts within a page", segment->name);
    if (!segment->access) continue;
    if (segment->address < low) low = segment->address;
    if (segment->address + segment->size > high) high = segment->address + segment->size;
  }
  uint8_t *room = mmap(NULL, high - low + 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) fail("no room for the segments");
  image.header = room + (-(uintptr_t)room & PAGE - 1);
  image.slide = (uintptr_t)image.header - low;
  image.size = high - low;
  for (int i = 0; i < segment_count; i++)
    if (segments[i]->access) memcpy(in_memory(segments[i]->address), file + segments[i]->offset, segments[i]->file_size);
}

static void protect_segments(void) {
  for (int i = 0; i < segment_count; i++) {
    const Segment *segment = segments[i];
    char *start = (char *)in_memory(segment->address);
    if (segment->access & PROT_EXEC) __builtin___clear_cache(start, start + segment->size);
    if (segment->access) mprotect(start, segment->size, segment->flags & READ_ONLY_AFTER_FIXUPS ? PROT_READ : segment->access);
  }
}

static int type_of(const Section *section) { return section->flags & 0xff; }

/* A descriptor is a function, a key, and the variable's offset in a thread's data. */
static void fill_descriptors(void) {
  uint64_t start = 0, end = 0, align = 16;
  for (int i = 0; i < image.section_count; i++) {
    const Section *section = image.sections[i];
    if (type_of(section) != THREAD_DATA && type_of(section) != THREAD_ZEROS) continue;
    if (!start) start = section->address;
    end = section->address + section->size;
    if (1ull << section->align > align) align = 1ull << section->align;
  }
  void *find = prepare_thread_locals(in_memory(start), end - start, align);
  for (int i = 0; i < image.section_count; i++) {
    if (type_of(image.sections[i]) != DESCRIPTORS) continue;
    uint64_t *descriptor = (uint64_t *)in_memory(image.sections[i]->address);
    for (uint64_t left = image.sections[i]->size / 24; left > 0; left--, descriptor += 3) {
      if (descriptor[2] > end - start) fail("a thread-local variable lies outside the threads' data");
      descriptor[0] = (uint64_t)find;
    }
  }
}

typedef int Entry(int count, char **arguments, char **environment, char **apple);

static void run_initializers(int count, char **arguments, char **apple) {
  for (int i = 0; i < image.section_count; i++) {
    const Section *section = image.sections[i];
    int type = type_of(section), step = type == INITIALIZER_OFFSETS ? 4 : 8;
    if (type != INITIALIZERS && type != INITIALIZER_OFFSETS && type != TERMINATORS) continue;
    for (uint8_t *at = in_memory(section->address), *end = at + section->size; at < end; at += step) {
      void *function = type == INITIALIZER_OFFSETS ? image.header + *(uint32_t *)at : *(void **)at;
      if (type == TERMINATORS) atexit(function);
      else ((Entry *)function)(count, arguments, environ, apple);
    }
  }
}

int main(int count, char **arguments) {
  struct stat status;
  int descriptor = count > 1 ? open(arguments[1], O_RDONLY) : -1;
  if (descriptor < 0 || fstat(descriptor, &status)) fail("usage: loader PROGRAM ARGUMENTS...");
  file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const Header *header = (const Header *)file;
  if (file == MAP_FAILED || header->magic != 0xfeedfacf || header->type != EXECUTABLE || header->cpu_type != CPU_TYPE)
    fail("%s is no Mach-O executable for this machine", arguments[1]);
  if (!(header->flags & POSITION_INDEPENDENT)) fail("%s is not position-independent", arguments[1]);

  Range chains = {0};
  uint64_t entry = 0;
  const uint32_t *command = (const uint32_t *)(header + 1);
  for (uint32_t i = 0; i < header->command_count; i++, command += command[1] / 4) {
    const void *body = command + 2;
    switch (command[0] & 0x7fffffff) {
      case SEGMENT: {
        const Segment *segment = segments[segment_count++] = (const Segment *)command;
        if (segment->offset + segment->file_size > (uint64_t)status.st_size) fail("%.16s ends past the file", segment->name);
        for (uint32_t j = 0; j < segment->section_count; j++) image.sections[image.section_count++] = &segment->sections[j];
        break;
      }
      case DYLD_INFO: info = *(const DyldInfo *)body; break;
      case EXPORTS_TRIE: info.exports = *(const Range *)body; break;
      case CHAINED_FIXUPS: chains = *(const Range *)body; break;
      case MAIN: entry = *(const uint64_t *)body; break;
    }
  }
  if (!entry) fail("%s has no entry", arguments[1]);

  map_segments();
  run_rebases(info.rebases);
  run_binds(info.binds, SELF, 0);
  run_binds(info.lazy_binds, SELF, 1);
  run_binds(info.weak_binds, WEAK_LOOKUP, 0);
  if (chains.size) run_chains((const ChainHeader *)(file + chains.offset));
  if (header->flags & HAS_THREAD_LOCALS) fill_descriptors();
  protect_segments();

  char *apple[] = {arguments[1], NULL};
  run_initializers(count - 1, arguments + 1, apple);
  exit(((Entry *)(image.header + entry))(count - 1, arguments + 1, environ, apple));
}
