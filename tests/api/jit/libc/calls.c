// Calls most of the C library, and prints what it gives. It has no headers, so that one text suits every data model.
typedef __SIZE_TYPE__ size_t;
typedef struct File FILE;
typedef long long time_t;
struct tm { int sec, min, hour, mday, mon, year, wday, yday, isdst; long offset; char *zone; };
extern FILE *stdin, *stdout, *stderr;
int *__errno_location(void);
#define errno (*__errno_location())
int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), asprintf(char **, const char *, ...);
int scanf(const char *, ...), __isoc99_scanf(const char *, ...), __isoc99_sscanf(const char *, const char *, ...);
int fscanf(FILE *, const char *, ...), vfprintf(FILE *, const char *, __builtin_va_list);
FILE *fopen(), *freopen(), *fdopen();
char *fgets(), *strerror(), *strchr(), *strrchr(), *strstr(), *strpbrk(), *strtok(), *strtok_r(), *strsep(), *strdup();
char *strndup(), *strcat(), *strncat(), *strncpy(), *strcpy(), *stpcpy(), *memchr(), *getenv(), *asctime();
void *malloc(), *calloc(), *realloc(), *aligned_alloc(), *bsearch();
size_t strlen(), strnlen(), strspn(), strcspn(), fread(), fwrite(), strftime();
long ftell(), strtol(), atol(), labs(), getline(), read(), write(), lround(double), lrint(double), lrand48();
long long strtoll(), strtoull(), atoll(), timegm(), mktime(), time();
double strtod(), atof(), drand48(), difftime(), frexp(), modf(), remainder(), copysign(), fdim(), logb(), log(), pow();
double sqrt(), fmod(), round(), rint(), floor(), hypot();
float strtof();
struct tm *gmtime(), *localtime();
const unsigned short **__ctype_b_loc(void);
const int **__ctype_toupper_loc(void);
#define EACH(name, list) for (int i = 0; i < sizeof list / sizeof *list && (name = list[i], 1); i++)
#define SHOW(value) printf("%d: %lld\n", __LINE__, (long long)(value))
#define TEXT(value) printf("%d: %s\n", __LINE__, value)
#define REAL(value) printf("%d: %a\n", __LINE__, (double)(value))
#define N (size_t)

static void complain(const char *format, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, format);
  vfprintf(stderr, format, list);
  __builtin_va_end(list);
}

static void printing(void) {
  char text[40], *made;
  int count;
  printf("%ld %zu %lu %lld %hhd %c|%5s|%-5s|%.2s|%*d|%%|%n\n", -5L, N 7, 9UL, 1LL << 40, 300, 'x', "a", "b", "cde", -4, 1, &count);
  printf("%d %s %.3s %p %05s 100%! %i\n", count, (char *)0, (char *)0, (void *)0, "ab", 3);
  printf("%a %.0a %.3A %#a %20a %020a %a\n", 0.1, 1.5, 255.99, 2.0, -0.0, 3.0, 5e-324);
  SHOW(snprintf(text, 4, "%d", 123456)), TEXT(text), SHOW(snprintf(0, 0, "%s", "four"));
  SHOW(asprintf(&made, "%.2f", 2.675)), TEXT(made), free(made);
  SHOW(puts("line")), SHOW(fputs("text", stdout) >= 0), SHOW(putchar(0x141)), SHOW(fputc('\n', stdout));
  complain("%s %ld %f\n", "error", 2L, 0.5);
  fflush(stdout), SHOW(write(1, "raw\n", N 4)), SHOW(write(99, "", N 1)), SHOW(errno);
}

static void scanning(void) {
  static const char *inputs[] = {"", "  ", "12 34", "-0x1f 017", "+", "x", "1.5e3z", "99999999999999999999 1", "a-c]d, e", "% 5", "12,7", "inf nan"};
  static const char *formats[] = {"%d %d", "%i%i", "%2x%o", "%lld%hhd", "%lf%c", "%f %*s%n", "%3s%2c", "%[]a-c-]%[^ ]", " %% %u", "%d ,%hd", "%*d%d", "x%n"};
  const char *input, *format;
  EACH(input, inputs) EACH(format, formats) {
    unsigned long long a[4] = {0}, b[4] = {0};
    int count = __isoc99_sscanf(input, format, a, b);
    printf("'%s' '%s' %d %llx %llx\n", input, format, count, a[0], b[0]);
  }
  int number;
  long wide[2] = {1, 2};
  double real;
  char line[8], *whole = 0;
  size_t room = 0;
  SHOW(__isoc99_scanf("%d%ld", &number, wide)), SHOW(number), SHOW(wide[0]), SHOW(wide[1]);
  SHOW(scanf("%lf", &real)), REAL(real), SHOW(getchar()), SHOW(ungetc('!', stdin));
  TEXT(fgets(line, 8, stdin)), TEXT(fgets(line, 8, stdin)), SHOW(getline(&whole, &room, stdin)), TEXT(whole);
  SHOW(feof(stdin) != 0), SHOW(getline(&whole, &room, stdin)), SHOW(getchar()), SHOW(scanf("%d", &number));
}

static void files(void) {
  static char large[20000];
  char text[32] = "";
  int number;
  FILE *file = fopen("missing/file", "r");
  SHOW(!file), SHOW(errno), TEXT(strerror(errno)), perror("open"), SHOW(!fopen("a", "q")), SHOW(errno);
  file = fopen("\xc3\xa9.txt", "w");
  SHOW(fprintf(file, "%d apples\n", 12)), SHOW(fwrite(large, N 100, N 200, file)), SHOW(ftell(file));
  SHOW(fgetc(file)), SHOW(ferror(file) != 0), clearerr(file), SHOW(ferror(file)), SHOW(fclose(file));
  SHOW(rename("\xc3\xa9.txt", "b.txt")), SHOW(!fopen("b.txt", "wx")), SHOW(errno);
  file = fopen("b.txt", "ab");
  SHOW(ftell(file)), fputs("end", file), fclose(file);
  file = fopen("b.txt", "r+");
  SHOW(fscanf(file, "%d %s", &number, text)), TEXT(text), SHOW(ftell(file)), SHOW(fseek(file, -3L, 1));
  fputs("LES", file), rewind(file), TEXT(fgets(text, 32, file));
  SHOW(fread(large, N 7, N 2857, file)), SHOW(fread(text, N 2, N 9, file)), SHOW(feof(file) != 0), SHOW(ungetc('z', file));
  SHOW(feof(file)), SHOW(ftell(file)), SHOW(fseek(file, -2L, 2)), SHOW(getc(file)), SHOW(fseek(file, -1L, 0)), fclose(file);
  SHOW(freopen("b.txt", "r", stdin) == stdin), SHOW(getchar()), SHOW(remove("b.txt")), SHOW(remove("b.txt"));
  fputs("never closed", fopen("kept.txt", "w"));
}

static void converting(void) {
  static const char *texts[] = {"", " 42x", "-0", "0x", "0x1g", "010", "-2147483648", "9223372036854775808", "-9223372036854775809",
    "18446744073709551616", "zz", "1e", "1e+", ".5.", ".", "1e400", "1e-400", "4.9e-324", "0x1.8p1", "0x.p1", "-INFINITY", "infin", "nanx",
    "1.00000005960464477539062500001", "2.2250738585072011e-308", "0e99999999999", "1e99999999999", "3.4028236e38"};
  static const int radixes[] = {0, 10, 16, 36};
  const char *text;
  char *end;
  int radix;
  EACH(text, texts) {
    EACH(radix, radixes) {
      errno = 0, printf("%lld ", strtoll(text, &end, radix)), printf("%d %d ", (int)(end - text), errno);
      printf("%llu, ", strtoull(text, (char **)0, radix));
    }
    errno = 0, printf("%a ", strtod(text, &end)), printf("%d %d ", (int)(end - text), errno);
    printf("%a %a\n", strtof(text, &end), atof(text));
  }
  SHOW(atoi(" -17 ")), SHOW(atol("123456")), SHOW(atoll("-5000000000")), SHOW(strtol("-ff", &end, 16)), SHOW(abs(-3)), SHOW(labs(-4L));
}

static int byTens(const int *a, const int *b) { return *a / 10 - *b / 10; }
static int byText(char **a, char **b) { return strcmp(*a, *b); }

static void utilities(void) {
  int numbers[50], number, key = 55;
  char *words[] = {"pear", "apple", "fig"}, *word;
  for (int i = 0; i < 50; i++) numbers[i] = rand() % 100;
  qsort(numbers, N 50, sizeof(int), byTens), qsort(words, N 3, sizeof(char *), byText);
  EACH(number, numbers) printf("%d ", number);
  EACH(word, words) puts(word);
  SHOW(*(int *)bsearch(&key, numbers, N 50, sizeof(int), byTens) / 10), key = 500, SHOW(!bsearch(&key, numbers, N 50, sizeof(int), byTens));
  srand(0), SHOW(rand()), srand(4000000000u), SHOW(rand()), srand48(7L), REAL(drand48()), SHOW(lrand48());
  TEXT(getenv("GREETING")), SHOW(!getenv("ABSENT")), setenv("ABSENT", "here", 0), TEXT(getenv("ABSENT"));
  word = aligned_alloc(N 4096, N 4096), SHOW((size_t)word % 4096), strcpy(word, "moved"), TEXT(word = realloc(word, N 99999)), free(word);
  SHOW(!malloc(N -1)), SHOW(errno);
}

static void strings(void) {
  char text[32] = "a,b,,c", padded[6] = "xxxxx", *rest, *hello = "hello world";
  for (char *token = strtok(text, ","); token; token = strtok((char *)0, ",")) TEXT(token);
  strcpy(text, " x  y"), TEXT(strtok_r(text, " ", &rest)), TEXT(strtok_r((char *)0, " ", &rest)), TEXT(strtok_r((char *)0, " ", &rest));
  strcpy(rest = text, "a,,b");
  while (rest) TEXT(strsep(&rest, ","));
  TEXT(strchr(hello, 'o')), TEXT(strrchr(hello, 'o')), TEXT(strchr(hello, 0)), TEXT(strchr(hello, 'z')), TEXT(strstr(hello, "wor"));
  TEXT(strstr(hello, "")), TEXT(strstr(hello, "world!")), TEXT(strpbrk(hello, "wr")), TEXT(memchr(hello, 'w', N 6)), TEXT(memchr(hello, 'w', N 7));
  SHOW(strspn(hello, "leh")), SHOW(strcspn(hello, "dr")), SHOW(strnlen(hello, N 3)), SHOW(strlen(strdup(hello))), TEXT(strndup(hello, N 4));
  strncpy(padded, "ab", N 4), SHOW(padded[3]), SHOW(padded[4]), SHOW(stpcpy(text, "ab") - text), TEXT(strncat(strcat(text, "cd"), "efg", N 2));
  SHOW(strcmp("a", "\xff") < 0), SHOW(strncmp("abc", "abd", N 2)), SHOW(strcasecmp("Ab", "aB")), SHOW(strncasecmp("Ab", "aC", N 9) < 0);
  SHOW(memcmp("a\0b", "a\0c", N 3) < 0), TEXT(strerror(0)), TEXT(strerror(34)), TEXT(strerror(999));
  for (int c = -1; c < 256; c++) {
    printf("%d%d%d%d%d%d%d%d%d%d%d%d %d %d %x %d\n", !isalnum(c), !isalpha(c), !isblank(c), !iscntrl(c), !isdigit(c), !isgraph(c), !islower(c),
      !isprint(c), !ispunct(c), !isspace(c), !isupper(c), !isxdigit(c), tolower(c), toupper(c), (*__ctype_b_loc())[c], (*__ctype_toupper_loc())[c]);
  }
}

static void mathematics(void) {
  static const double values[] = {0.0, -0.0, 0.5, -2.5, 3.5, 0.49999999999999994, 1e15, 5e-324, -7.25};
  double x, whole;
  int exponent;
  EACH(x, values) {
    printf("%a ", frexp(x, &exponent)), printf("%d %a ", exponent, modf(x, &whole));
    printf("%a %a %a %a %a %a %a %a %lld\n", whole, remainder(x, 1.0), fmod(x, 2.0), copysign(1.0, x), fdim(x, 1.0), logb(x), round(x), rint(x), (long long)(x < 1e9 ? lround(x) + lrint(x) : 0));
  }
  errno = 0, log(-1.0), SHOW(errno), pow(10.0, 400.0), SHOW(errno), REAL(hypot(3.0, 4.0)), REAL(sqrt(2.0));
}

static void times(void) {
  time_t moment = 951827696, later;
  struct tm parts = *gmtime(&moment);
  char text[200];
  TEXT(asctime(&parts)), SHOW(parts.yday), SHOW(strftime(text, N 3, "%Y", &parts));
  strftime(text, sizeof text, "%a %A %b %B %c %C %d %D %e %F %H %I %j %m %M %p %r %R %S %T %u %w %x %X %y %Y %%", &parts), TEXT(text);
  parts.mday += 400, SHOW(later = timegm(&parts)), SHOW(parts.mon), SHOW(parts.wday), REAL(difftime(later, moment));
  SHOW(mktime(localtime(&moment))), later = time(&moment), SHOW(later == moment && later > 1500000000);
}

static void farewell(void) { printf("no newline"); }

int main(void) {
  atexit(farewell);
  printing(), scanning(), files(), converting(), utilities(), strings(), mathematics(), times();
  exit(3);
}
