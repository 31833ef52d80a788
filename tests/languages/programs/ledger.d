/// Parses JSON, totals it with ranges, and prints floats, big integers and exceptions from fibers and threads.
import core.atomic, core.thread;
import std.algorithm, std.array, std.bigint, std.conv, std.digest.sha, std.format, std.json, std.math;
import std.parallelism, std.random, std.range, std.regex, std.stdio;

shared int primes;

void main()
{
    auto random = Mt19937(7);
    const json = JSONValue(iota(300).map!(i => JSONValue([
        "account": JSONValue(format("account-%d", i % 7)),
        "cents": JSONValue(uniform(-5000, 90_000, random)),
        "rate": JSONValue(1 + uniform01(random) / 8),
    ])).array).toString;

    real[string] totals;
    foreach (entry; parseJSON(json).array)
        totals[entry["account"].str] += entry["cents"].integer / 100.0 * entry["rate"].floating ^^ 2.5;
    foreach (pair; totals.byPair.array.sort!((a, b) => a.value > b.value))
        writefln("%s %.3f %e %s", pair.key, pair.value, log2(pair.value), atan2(pair.value, 1e4L));

    writeln(iota(1, 60).map!BigInt.fold!((a, b) => a * b), " ", 0.1f, " ", "2.5e-3".to!double);
    writeln(sha1Of(json).toHexString, " ", json.matchAll(regex(`"cents":(-\d+)`)).map!(m => m[1].to!int).minElement);

    foreach (n; parallel(iota(2, 15_000)))
        if (iota(2, n).until!(d => d * d > n).all!(d => n % d != 0)) primes.atomicOp!"+="(1);
    writeln(primes, " primes");

    auto fiber = new Fiber({
        scope (exit) writeln("unwound");
        Fiber.yield();
        writeln("300".to!ubyte);
    });
    try
        while (true) fiber.call();
    catch (ConvException error)
        writeln(error.msg);
}
