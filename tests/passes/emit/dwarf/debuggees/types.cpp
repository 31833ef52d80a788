// A global of every kind of type that C++ adds. It includes no headers, so that it compiles for every machine.
namespace shop {
inline namespace v2 {
enum class Size : unsigned char { small, large = 255 };
enum class Declared : short;
struct Price { int cents; };
}
namespace { int hidden = 4; }
int total(int, ...);
int stock = 12;
}
namespace store = shop;
using shop::Price;
using shop::total;
using namespace shop::v2;

struct Root {
  int id = 1;
  virtual int kind() const { return 0; }
};
struct Left : virtual Root { int left = 2; };
struct Right : protected virtual Root { int right = 3; };
class Joined : public Left, Right {
  friend struct Root;
  mutable int secret = 4;

protected:
  static constexpr float scale = 1.5f;
  static const long long least = -9000000000;

public:
  static int made;
  static const char name[];
  struct Nested { Size size = Size::large; } nested;
  explicit Joined(int extra) { made += extra; }
  Joined(const Joined &) = delete;
  int kind() const override { return secret; }
  int byValue() && { return 1; }
  int byReference() const & { return 2; }
  auto deduced();
  [[noreturn]] void fail();
  static int twice(int value) { return value * 2; }
};
int Joined::made = 5;
const char Joined::name[] = "joined";
auto Joined::deduced() { return 2.5; }

struct Abstract {
  virtual void run() = 0;
  virtual void stop();
};
void Abstract::stop() {}

template <class T> struct Box { T held; };
template <class T, int N = -3, bool B = true> struct Fixed { T first = N; };
template <class... Ts> struct Pack { int size = sizeof...(Ts); };
template <unsigned long long... Ns> struct Numbers {};
template <template <class> class Holder> struct Using { Holder<char> holder{'h'}; };
template <int *P, int Price::*M, Size S, decltype(nullptr) Z> struct Values {};
template <class T> using Boxed = Box<T>;
template <class T> T zero = T(0);

Joined joined(1);
Root &root = static_cast<Left &>(joined);
int &&moved = 77;
Price price{250};
Declared declared = Declared(7);
int Price::*field = &Price::cents;
int (Root::*method)() const = &Root::kind;
int (Joined::*qualified)() && = nullptr;
decltype(nullptr) nothing;
char16_t letter = u'x';
Fixed<long> fixed;
Pack<int, Price, char> pack;
Pack<> emptyPack;
Numbers<1, 0xffffffffffffffff> numbers;
Using<Box> user;
Values<&shop::stock, &Price::cents, Size::large, nullptr> values;
Boxed<Box<double>> boxed{{0.5}};
static union { int asInt = 0x01010101; char asChar; };
thread_local Price perThread{99};

__attribute__((noinline)) void stop() { asm volatile("" ::: "memory"); }

int main() {
  using shop::stock;
  struct Local { int value; };
  static Local local{6};
  int sum = shop::hidden++ + asInt++ + local.value++ + zero<short>++ + stock + joined.deduced();
  sum += Joined::twice(joined.byReference());
  stop();
  return sum == 0;
}
