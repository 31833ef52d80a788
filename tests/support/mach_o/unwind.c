/*
 * Lets libgcc's unwinder through the executable's frames. It asks `_Unwind_Find_FDE` about each address, and this one looks
 * in `__unwind_info`, as macOS does. A compact encoding is translated into an FDE, or else it says where the FDE is.
 */
#include "loader.h"
#include <dlfcn.h>
#include <string.h>

typedef struct {
  uint32_t version, common, common_count, personalities, personality_count, index, index_count;
} UnwindHeader;

typedef struct {
  uint32_t function, page, lsdas;
} IndexEntry;

typedef struct {
  uint32_t kind;
  uint16_t entries, entry_count, encodings, encoding_count;
} Page;

/* Offsets count from the Mach-O header. */
typedef struct {
  uint32_t start, encoding;
  void *personality, *lsda;
} Found;

static int look_up(const uint8_t *table, uint32_t offset, Found *found) {
  enum { REGULAR_PAGE = 2, HAS_LSDA = 1 << 30 };
  const UnwindHeader *header = (const UnwindHeader *)table;
  const IndexEntry *index = (const IndexEntry *)(table + header->index), *last = index + header->index_count - 1;
  if (offset < index->function || offset >= last->function) return 0;
  while (index[1].function <= offset) index++;
  const Page *page = (const Page *)(table + index->page);
  const uint32_t *entries = (const uint32_t *)((const uint8_t *)page + page->entries);
  for (int i = 0; i < page->entry_count; i++) {
    uint32_t start = page->kind == REGULAR_PAGE ? entries[2 * i] : index->function + (entries[i] & 0xffffff);
    if (start > offset) break;
    uint32_t number = entries[i] >> 24;
    found->start = start;
    if (page->kind == REGULAR_PAGE) found->encoding = entries[2 * i + 1];
    else if (number < header->common_count) found->encoding = ((const uint32_t *)(table + header->common))[number];
    else found->encoding = ((const uint32_t *)((const uint8_t *)page + page->encodings))[number - header->common_count];
  }
  int personality = found->encoding >> 28 & 3;
  const uint32_t *personalities = (const uint32_t *)(table + header->personalities);
  if (personality) found->personality = *(void **)(image.header + personalities[personality - 1]);
  const uint32_t *lsda = (const uint32_t *)(table + index->lsdas), *end = (const uint32_t *)(table + index[1].lsdas);
  for (; found->encoding & HAS_LSDA && lsda < end; lsda += 2)
    if (lsda[0] == found->start) found->lsda = image.header + lsda[1];
  return found->encoding != 0;
}

/* The unwinder is done with one frame's entries before it asks for the next. */
static __thread _Alignas(8) uint8_t entries[256];
static __thread uint8_t *next;

static void put(const void *bytes, size_t size) { next = mempcpy(next, bytes, size); }
static void put_word(uint64_t value, size_t size) { put(&value, size); }

static void put_leb(uint64_t value) {
  for (; value > 127; value >>= 7) *next++ = value | 128;
  *next++ = value;
}

static void define_cfa(int column, uint64_t offset) { *next++ = 0x0c, put_leb(column), put_leb(offset); }
/* The register lies so many words below the CFA. */
static void saved(int column, int words) { *next++ = 0x05, put_leb(column), put_leb(words); }

#ifdef __aarch64__
enum { FRAMELESS = 2, DWARF = 3, FRAME = 4, RETURN_COLUMN = 30 };

static void put_rules(uint32_t encoding, int mode, const uint8_t *code) {
  int words = 0;
  if (mode == FRAME) define_cfa(29, 16), saved(30, ++words), saved(29, ++words);
  else if (mode == FRAMELESS) define_cfa(31, 16 * (encoding >> 12 & 0xfff));
  else fail("unknown unwind encoding %08x", encoding);
  for (int bit = 0; bit < 12; bit++) {
    int first = bit < 8 ? 19 + 2 * bit : 72 + 2 * (bit - 8);
    if (encoding >> bit & 1) saved(first, ++words), saved(first + 1, ++words);
  }
}
#else
enum { FRAME = 1, FRAMELESS = 2, SIZE_IN_CODE = 3, DWARF = 4, RETURN_COLUMN = 16 };

static void put_rules(uint32_t encoding, int mode, const uint8_t *code) {
  int columns[] = {3, 12, 13, 14, 15, 6}, size = encoding >> 16 & 0xff;
  saved(RETURN_COLUMN, 1);
  if (mode == FRAME) {
    define_cfa(6, 16), saved(6, 2);
    for (int i = 0; i < 5; i++)
      if (encoding >> 3 * i & 7) saved(columns[(encoding >> 3 * i & 7) - 1], 2 + size - i);
    return;
  }
  if (mode != FRAMELESS && mode != SIZE_IN_CODE) fail("unknown unwind encoding %08x", encoding);
  define_cfa(7, mode == FRAMELESS ? 8 * size : *(const uint32_t *)(code + size) + 8 * (encoding >> 13 & 7));
  /* The order of the pushes is a Lehmer code: each digit picks one of the registers that are left. */
  int count = encoding >> 10 & 7, digits[6];
  for (int i = count - 1, rest = encoding & 0x3ff; i >= 0; rest /= 6 - i, i--) digits[i] = rest % (6 - i);
  for (int i = 0; i < count; i++) {
    saved(columns[digits[i]], 1 + count - i);
    memmove(columns + digits[i], columns + digits[i] + 1, (5 - digits[i]) * sizeof *columns);
  }
}
#endif

static void close_entry(uint8_t *start) {
  while ((next - start) % 8) *next++ = 0;
  *(uint32_t *)start = next - start - 4;
}

/* Writes a CIE and an FDE, whose pointers are all absolute. */
static void *translate(const Found *found, uint32_t offset) {
  next = entries + 4;
  put_word(0, 4);
  put("\1zPLR\0\1\x78", 8);
  put((uint8_t[]){RETURN_COLUMN, 11, 0}, 3);
  put(&found->personality, 8);
  put_word(0, 2);
  close_entry(entries);

  uint8_t *fde = next;
  next += 4;
  put_word(next - entries, 4);
  put_word((uint64_t)image.header + found->start, 8);
  put_word(offset + 1 - found->start, 8);
  put_leb(8);
  put(&found->lsda, 8);
  put_rules(found->encoding, found->encoding >> 24 & 15, image.header + found->start);
  close_entry(fde);
  return fde;
}

typedef struct {
  void *text, *data, *function;
} Bases;

const void *_Unwind_Find_FDE(uint8_t *address, Bases *bases) {
  uint64_t offset = address - image.header;
  if (offset >= image.size) {
    const void *(*usual)(void *, Bases *) = dlsym(dlopen("libgcc_s.so.1", RTLD_LAZY), "_Unwind_Find_FDE");
    return usual(address, bases);
  }
  Found found = {0};
  const uint8_t *table = find_section("__unwind_info");
  if (!table || !look_up(table, offset, &found)) return NULL;
  *bases = (Bases){.function = image.header + found.start};
  if ((found.encoding >> 24 & 15) != DWARF) return translate(&found, offset);
  return find_section("__eh_frame") + (found.encoding & 0xffffff);
}
