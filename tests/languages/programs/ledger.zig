//! Parses JSON, totals it in a hash map on several threads, and prints floats, big integers and digests.
const std = @import("std");

const Entry = struct { account: []const u8, cents: i64, rate: f64 };

const Total = struct {
    account: []const u8,
    amount: f64,

    fn isLarger(_: void, a: Total, b: Total) bool {
        return a.amount > b.amount;
    }
};

fn countPrimes(from: u32, to: u32, count: *std.atomic.Value(u32)) void {
    next: for (@max(from, 2)..to) |n| {
        var divisor: usize = 2;
        while (divisor * divisor <= n) : (divisor += 1) if (n % divisor == 0) continue :next;
        _ = count.fetchAdd(1, .monotonic);
    }
}

pub fn main() !void {
    var debug: std.heap.DebugAllocator(.{}) = .init;
    defer _ = debug.deinit();
    var arena = std.heap.ArenaAllocator.init(debug.allocator());
    defer arena.deinit();
    const allocator = arena.allocator();
    var buffer: [512]u8 = undefined;
    var stdout = std.fs.File.stdout().writer(&buffer);
    const out = &stdout.interface;

    var random = std.Random.DefaultPrng.init(7);
    var entries: [300]Entry = undefined;
    for (&entries, 0..) |*entry, i| entry.* = .{
        .account = try std.fmt.allocPrint(allocator, "account-{d}", .{i % 7}),
        .cents = random.random().intRangeAtMost(i64, -5000, 90000),
        .rate = 1 + random.random().float(f64) / 8,
    };
    const json = try std.json.Stringify.valueAlloc(allocator, entries, .{});

    var amounts = std.StringHashMap(f64).init(allocator);
    for (try std.json.parseFromSliceLeaky([]Entry, allocator, json, .{})) |entry| {
        const slot = try amounts.getOrPutValue(entry.account, 0);
        slot.value_ptr.* += @as(f64, @floatFromInt(entry.cents)) / 100 * std.math.pow(f64, entry.rate, 2.5);
    }
    var totals: std.ArrayList(Total) = .empty;
    var each = amounts.iterator();
    while (each.next()) |pair| try totals.append(allocator, .{ .account = pair.key_ptr.*, .amount = pair.value_ptr.* });
    std.mem.sort(Total, totals.items, {}, Total.isLarger);
    for (totals.items) |total| try out.print("{s} {d:.3} {e}\n", .{ total.account, total.amount, total.amount });

    var factorial = try std.math.big.int.Managed.initSet(allocator, 1);
    for (2..60) |i| try factorial.mul(&factorial, &try std.math.big.int.Managed.initSet(allocator, i));
    try out.print("{s}\n", .{try factorial.toString(allocator, 10, .lower)});

    var digest: [32]u8 = undefined;
    std.crypto.hash.Blake3.hash(json, &digest, .{});
    try out.print("{x} {x}\n", .{ digest, std.hash.Wyhash.hash(0, json) });

    var primes = std.atomic.Value(u32).init(0);
    var threads: [3]std.Thread = undefined;
    for (&threads, 0..) |*thread, i| {
        const from: u32 = @intCast(i * 5000);
        thread.* = try std.Thread.spawn(.{}, countPrimes, .{ from, from + 5000, &primes });
    }
    for (threads) |thread| thread.join();
    try out.print("{d} primes; {any}\n", .{ primes.load(.seq_cst), std.fmt.parseInt(u8, "300", 10) });
    try out.flush();
}
