// Objects that are built in place, captured, thrown and destroyed. Each is set on the line that declares it.
#include <map>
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
    return size; // through a thunk
  }
};

static Ticket issue(int number) {
  Ticket made(number);
  made.uses++;
  return made; // in place
}

static int redeem(Ticket ticket, const int &bonus) {
  ticket.uses += bonus;
  return ticket.uses; // copied
}

static void refuse(int code) {
  Ticket held(code);
  if (code > 0) throw held;
}

int main() {
  Ticket first = issue(7);
  int total = redeem(first, 3);
  auto add = [&total, first](auto amount) mutable {
    first.uses += amount;
    total += first.uses; // captured
  };
  add(2);
  try {
    int code = total + 1;
    refuse(code);
  } catch (const Ticket &caught) {
    int seen = caught.number;
    total += seen; // caught
  }
  Crate crate;
  Sized &sized = crate;
  total += sized.grow(4);
  std::vector<int> list{3, 1};
  std::map<std::string, int> ages{{"ann", 31}};
  return total == 0; // containers
}
