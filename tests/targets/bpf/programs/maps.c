// What programs for libbpf have: maps, helpers, variables, functions of the kernel's, and relocatable accesses.
#define SEC(name) __attribute__((section(name), used))
#define NUMBER(name, value) int (*name)[value]
#define APART __attribute__((noinline))
#define TAG(text) __attribute__((btf_decl_tag(text)))

static void *(*const lookup)(void *map, const void *key) = (void *)1;
static long (*const print)(const char *format, unsigned size, ...) = (void *)6;
static long (*const loop)(unsigned count, void *callback, void *context, unsigned long flags) = (void *)181;

struct far { struct farther *next; int unused; };
struct key { unsigned index; unsigned short low : 3, high : 9; char name[2][3]; struct far *far; } TAG("key");
typedef union { long whole; float part; _Bool flag; int (*handle)(int, ...); } value;
enum color { RED, BLUE = -1 };
enum wide { LARGE = 1ull << 40 };

struct { NUMBER(type, 1); NUMBER(max_entries, 16); struct key *key; value *value; } counts SEC(".maps");
struct inner { NUMBER(type, 2); NUMBER(max_entries, 1); int *key; struct { long a, b; } *value; } inner SEC(".maps");
struct { NUMBER(type, 12); NUMBER(max_entries, 1); int *key; struct inner *values[]; } outer SEC(".maps") = {.values = {&inner}};

const volatile int limit = 5;
static int first, hits;
long total TAG("sum") = 3;
enum wide size;
int __attribute__((btf_type_tag("user"))) *restrict tagged;
extern int LINUX_KERNEL_VERSION __attribute__((section(".kconfig")));
extern void bpf_rcu_read_lock(void) __attribute__((section(".ksyms")));

struct __attribute__((preserve_access_index)) context { int padding; struct { short a, b; } ports[2]; unsigned index; };

static APART int twice(int x, long y) { return x * 2 + y + first++; }
static int step(unsigned index, int *sum) { return *sum += index, 0; }
APART int low(struct key *key TAG("arg:nullable")) { return key ? key->low : 0; }

SEC("xdp") int count(struct context *context) {
  struct key key = {context->index, 6};
  value *found = lookup(&counts, &key);
  if (found) __sync_fetch_and_add(&found->whole, 1);
  if (++hits > limit + LINUX_KERNEL_VERSION) total++;
  bpf_rcu_read_lock();
  print("%d", 3, (unsigned char)context->ports[1].b);
  loop(4, step, &hits, 0);
  return twice(hits, total) + low(&key) + __builtin_preserve_type_info(key, 1) +
    __builtin_preserve_enum_value(*(enum color *)BLUE, 1) + __builtin_preserve_field_info(context->ports, 1);
}

char LICENSE[] SEC("license") = "GPL";
