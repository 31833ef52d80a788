/** Reads a PTX module into its variables and functions. What instructions mean is left to `decode.ts`. */

export class Fault extends Error {}

export function fault(message: string): never {
  throw new Fault(message);
}

export type Operand =
  | { kind: "name"; name: string; offset: bigint; negated?: boolean; generic?: boolean; mask?: bigint }
  | { kind: "integer"; value: bigint }
  | { kind: "float"; value: bigint; bits: number }
  | { kind: "address"; at: Operand }
  | { kind: "list"; items: Operand[] };

export interface Variable {
  kind: "variable";
  name: string;
  space: string;
  linkage?: string;
  /** Of one element. A predicate has 1. */
  bits: number;
  /** Undefined for an array of unknown size. */
  bytes?: number;
  alignment: number;
  initial: Operand[];
  /** How many registers `%name<count>` declares. */
  count?: number;
}

export interface Signature {
  results: Variable[];
  parameters: Variable[];
}

export interface Routine extends Signature {
  kind: "function";
  name: string;
  linkage?: string;
  isKernel: boolean;
  /** Such as `.maxntid`, with their numbers. */
  directives: Map<string, number[]>;
  body?: Instruction[];
}

export type Declaration =
  | Variable
  | Routine
  | { kind: "label"; index: number }
  | { kind: "targets"; labels: string[] }
  | { kind: "prototype" } & Signature;

export interface Scope {
  names: Map<string, Declaration>;
  parent?: Scope;
}

export interface Instruction {
  opcode: string;
  guard?: Operand;
  operands: Operand[];
  scope: Scope;
  line: number;
}

const TOKEN = /\n|\/\/.*|\/\*[^]*?\*\/|"[^"]*"|\d+\.\d*(?:e[-+]?\d+)?|\.\w+|[%$\w](?:[\w$.]|::)*|\S/g;
const LINKAGES = [".visible", ".extern", ".weak", ".common"];
const SPACES = [".reg", ".param", ".local", ".shared", ".const", ".global"];

export function parsePtx(text: string): Scope {
  return new Parser(text).module();
}

class Parser {
  tokens: string[] = [];
  lines: number[] = [];
  at = 0;

  constructor(text: string) {
    let line = 1;
    for (const token of text.match(TOKEN) ?? []) {
      if (token === "\n") line++;
      else if (!/^\/[/*]/.test(token)) this.tokens.push(token), this.lines.push(line);
    }
  }

  peek = () => this.tokens[this.at] ?? "";
  next = () => this.tokens[this.at++] ?? fault("The module ends too soon");
  take = (token: string) => this.peek() === token && ++this.at > 0;
  expect = (token: string) => this.take(token) || this.fail(`"${token}"`);

  fail(expected: string): never {
    return fault(`Cannot parse line ${this.lines[this.at]}: expected ${expected}, found "${this.peek()}"`);
  }

  /** Items with commas between them, up to and including `end`. */
  until<T>(end: string, item: () => T) {
    const items: T[] = [];
    while (!this.take(end)) {
      if (items.length) this.expect(",");
      items.push(item());
    }
    return items;
  }

  skipDirective() {
    const line = this.lines[this.at];
    if (this.peek() === ".section") { while (this.next() !== "}"); }
    else if (this.peek() === ".pragma") { while (this.next() !== ";"); }
    else if (/^\.(version|target|address_size|file|loc)$/.test(this.peek())) {
      while (this.lines[this.at] === line) this.at++;
    } else return false;
    return true;
  }

  module() {
    const scope: Scope = { names: new Map() };
    while (this.peek()) {
      if (this.skipDirective()) continue;
      if (this.take(".alias")) {
        const [alias, original] = this.until(";", this.next).map((name) => scope.names.get(name) as Routine);
        Object.assign(alias, { ...original, name: alias.name, linkage: alias.linkage });
        continue;
      }
      const linkage = LINKAGES.find(this.take);
      if (SPACES.includes(this.peek())) this.variables(scope, linkage);
      else this.routine(scope, linkage);
    }
    return scope;
  }

  declare(scope: Scope, name: string, declaration: Declaration) {
    const old = scope.names.get(name);
    if (old && isDefinition(old)) fault(`"${name}" is defined twice`);
    scope.names.set(name, declaration);
  }

  variable(): Variable {
    if (!SPACES.includes(this.peek())) this.fail("a state space");
    const space = this.next().slice(1);
    let bits = 0, alignment = 0, lanes = 1, isPointer = false;
    while (this.peek()[0] === ".") {
      const word = this.next();
      if (word === ".align") alignment = [Number(this.next()), alignment][+isPointer];
      else if (word === ".ptr") isPointer = true;
      else if (word === ".attribute") this.at += 3;
      else if (/^\.v\d$/.test(word)) lanes = Number(word[2]);
      else if (!isPointer) bits = word === ".pred" ? 1 : word === ".f16x2" ? 32 : Number(/\d+/.exec(word));
    }
    if (!bits) this.fail("a type");
    const bytes = lanes * bits / 8;
    return this.named({ kind: "variable", name: "", space, bits, bytes, alignment: alignment || bytes, initial: [] });
  }

  named(shape: Variable) {
    const variable = { ...shape, name: this.next() };
    if (this.take("<")) [variable.count] = this.until(">", this.next).map(Number);
    while (this.take("[")) {
      const [length] = this.until("]", this.next);
      variable.bytes = length ? variable.bytes! * Number(length) : undefined;
    }
    if (this.take("=")) {
      const flat = (value: Operand): Operand[] => value.kind === "list" ? value.items.flatMap(flat) : [value];
      variable.initial = flat(this.operand());
      variable.bytes ??= variable.initial.length * variable.bits / 8;
    }
    return variable;
  }

  variables(scope: Scope, linkage?: string) {
    const all = [this.variable()];
    while (this.take(",")) all.push(this.named({ ...all[0], count: undefined }));
    this.expect(";");
    for (const each of all) {
      this.declare(scope, each.name + (each.count === undefined ? "" : "<>"), { ...each, linkage });
    }
  }

  header() {
    const list = () => this.take("(") ? this.until(")", () => this.variable()) : [];
    const results = list(), name = this.next(), parameters = list(), directives = new Map<string, number[]>();
    while (this.peek()[0] === ".") {
      if (this.skipDirective()) continue;
      const numbers: number[] = [];
      directives.set(this.next(), numbers);
      while (/^\d/.test(this.peek()) || this.take(",")) numbers.push(Number(this.next()));
    }
    return { results, name, parameters, directives };
  }

  routine(module: Scope, linkage?: string) {
    const isKernel = this.take(".entry");
    if (!isKernel) this.expect(".func");
    const routine: Routine = { kind: "function", linkage, isKernel, ...this.header() };
    if (this.take(";")) return void (module.names.has(routine.name) || module.names.set(routine.name, routine));
    const scope: Scope = { names: new Map(), parent: module };
    for (const each of [...routine.results, ...routine.parameters]) this.declare(scope, each.name, each);
    this.expect("{");
    this.block(scope, routine.body = []);
    this.declare(module, routine.name, routine);
  }

  block(scope: Scope, body: Instruction[]) {
    while (!this.take("}")) {
      if (this.skipDirective() || this.take(";")) continue;
      if (this.take("{")) this.block({ names: new Map(), parent: scope }, body);
      else if (SPACES.includes(this.peek())) this.variables(scope);
      else if (this.tokens[this.at + 1] === ":") {
        const name = this.next();
        this.at++;
        if (this.take(".callprototype")) this.declare(scope, name, { kind: "prototype", ...this.header() });
        else if (this.take(".branchtargets")) {
          this.declare(scope, name, { kind: "targets", labels: this.until(";", this.next) });
        } else this.declare(scope, name, { kind: "label", index: body.length });
      } else {
        const line = this.lines[this.at], guard = this.take("@") ? this.operand() : undefined;
        let opcode = this.next();
        while (this.peek()[0] === ".") opcode += this.next();
        body.push({ opcode, guard, operands: this.until(";", () => this.operand()), scope, line });
      }
    }
  }

  operand(): Operand {
    if (this.take("{")) return { kind: "list", items: this.until("}", () => this.operand()) };
    if (this.take("(")) return { kind: "list", items: this.until(")", () => this.operand()) };
    if (this.take("[")) return { kind: "address", at: this.until("]", () => this.operand())[0] };
    if (this.take("!")) return { ...this.name(), negated: true };
    if (!/^[-\d]/.test(this.peek())) {
      const name = this.name();
      return this.take("|") ? { kind: "list", items: [name, this.name()] } : name;
    }
    const number = this.number();
    return this.take("(") ? { ...this.until(")", () => this.name())[0], mask: number.value } : number;
  }

  name() {
    let name = this.next(), offset = 0n;
    const generic = name === "generic" && this.take("(");
    if (generic) [name] = this.until(")", this.next);
    while (this.take("+") || this.peek() === "-") offset += this.number().value;
    return { kind: "name" as const, name, offset, generic };
  }

  number(): Operand & { value: bigint } {
    const sign = this.take("-") ? -1 : 1, word = this.peek();
    if (!/^\d/.test(word)) this.fail("a number");
    this.at++;
    if (/^0[fd]/i.test(word)) return { kind: "float", value: BigInt(`0x${word.slice(2)}`), bits: 4 * word.length - 8 };
    if (word.includes(".")) {
      return { kind: "float", value: new BigUint64Array(Float64Array.of(sign * Number(word)).buffer)[0], bits: 64 };
    }
    return { kind: "integer", value: BigInt(sign) * BigInt(word.replace(/U$/, "").replace(/^0(?=\d)/, "0o")) };
  }
}

export function isDefinition(declaration: Declaration) {
  if (declaration.kind === "function") return declaration.body !== undefined;
  return declaration.kind !== "variable" || declaration.linkage !== ".extern";
}
