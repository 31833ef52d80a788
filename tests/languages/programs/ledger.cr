# Parses JSON, totals it in fibers that talk over a channel, and recovers from exceptions.
require "json"
require "digest/crc32"

record Entry, account : String, cents : Int64, rate : Float64 do
  include JSON::Serializable
end

random = Random.new(7)
json = Array.new(300) { |i| Entry.new("account-#{i % 7}", random.rand(-5000_i64..90000_i64), 1 + random.rand / 8) }.to_json

totals = Channel({String, Float64}).new
accounts = Array(Entry).from_json(json).group_by(&.account)
accounts.each do |account, entries|
  spawn do
    sum = entries.sum do |entry|
      Fiber.yield
      entry.cents / 100 * entry.rate ** 2.5
    end
    totals.send({account, sum})
  end
end
Array.new(accounts.size) { totals.receive }.sort_by! { |(_, sum)| -sum }.each do |(account, sum)|
  puts "#{account} #{sum.round(3)} #{"%e" % sum}"
end

puts json.scan(/"cents":(-\d+)/).map(&.[1].to_i).min, Digest::CRC32.checksum(json), (1..30).product(&.to_i128)

[->{ Int32::MAX + accounts.size }, ->{ accounts["nobody"].size }, ->{ JSON.parse("[1,").size }].each do |attempt|
  puts attempt.call
rescue error
  puts "#{error.class}: #{error.message}"
ensure
  puts "next"
end
