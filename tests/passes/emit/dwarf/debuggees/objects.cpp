// Objects that are built in place, captured, thrown and destroyed. Each is set on the line that declares it.
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

static int alive = 0;

struct Ticket {
  int number, uses;
  explicit Ticket(int number) : number(number), uses(0) {
    alive++;
  }
  Ticket(const Ticket &other) : number(other.number + 100), uses(0) {
    alive++;
  }
  ~Ticket() {
    alive--;
  }
};

struct Named {
  int name = 1;
  virtual int weigh(int by) { return by; }
};
struct Sized {
  int size = 2;
  virtual int grow(int by) { return by; }
};
struct Crate : Named, virtual Sized {
  int grow(int by) override {
    size += by * name;
    return size;
  }
};

static Ticket issue(int number) {
  Ticket made(number);
  made.uses++;
  return made;
}

static int redeem(Ticket ticket, const int &bonus) {
  ticket.uses += bonus;
  return ticket.uses;
}

static void refuse(int code) {
  Ticket held(code);
  if (code > 0) throw held;
}

template <class... Ts> static int sum(Ts... parts) {
  int all = (parts + ...);
  return all;
}

int main() {
  Ticket first = issue(7);
  int total = redeem(first, 3);
  auto add = [&total, first](auto amount) mutable {
    first.uses += amount;
    total += first.uses;
  };
  add(2);
  try {
    int code = total + 1;
    refuse(code);
  } catch (const Ticket &caught) {
    int seen = caught.number;
    total += seen;
  }
  Crate crate;
  Sized &sized = crate;
  total += sized.grow(4);
  total += sum(1, 2L, 'a');
  std::vector<int> list{3, 1};
  std::map<std::string, int> ages{{"ann", 31}};
  std::optional<std::string> word = "a string too long to lie within its object";
  auto owned = std::make_unique<int>(5);
  auto [left, right] = std::pair(4, 5.5);
  list.push_back(left + right + *owned);
  return total == 0;
}
