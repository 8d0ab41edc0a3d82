package gate

import "github.com/gomodule/redigo/redis"

// The state is three sorted sets of caller ids. Redis drops a set with its last
// member, and each also expires whole, in case no replica is left to tidy it.
const (
	// InFlightKey scores each lease by when it runs out.
	InFlightKey = "page_memory:vlm:inflight"
	// The braces put the others on the same node of a cluster, as a script needs.
	queueKey    = "page_memory:vlm:queue:{" + InFlightKey + "}" // waiters, by when they came
	queueTTLKey = queueKey + ":until"                           // waiters, by when they expire
	keyCount    = 3

	freedChannel = "page_memory:vlm:freed"
)

// prelude reads Redis's clock, so that replicas need not agree on the time.
const prelude = `
local inflight, queue, queue_ttl = KEYS[1], KEYS[2], KEYS[3]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000

local function keep(key, ms)
  if redis.call('PTTL', key) < tonumber(ms) then redis.call('PEXPIRE', key, ms) end
end
local function hold(key, id, ms)
  redis.call('ZADD', key, now + ms, id)
  keep(key, ms)
end
local function leave_queue(id)
  redis.call('ZREM', queue, id)
  redis.call('ZREM', queue_ttl, id)
end
`

// takeScript gives a lease if a slot is free for everyone ahead of the caller
// and the caller too, and otherwise keeps its place. It returns the count in
// flight, or 0. Running it twice is harmless, so a lost reply can be asked for again.
var takeScript = redis.NewScript(keyCount, prelude+`
local id, limit, lease_ms, place_ms = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]

redis.call('ZREMRANGEBYSCORE', inflight, '-inf', now)
for _, dead in ipairs(redis.call('ZRANGEBYSCORE', queue_ttl, '-inf', now)) do leave_queue(dead) end

local taken = redis.call('ZCARD', inflight)
if redis.call('ZSCORE', inflight, id) then return taken end

redis.call('ZADD', queue, 'NX', now, id)
if redis.call('ZRANK', queue, id) < limit - taken then
  leave_queue(id)
  hold(inflight, id, lease_ms)
  return taken + 1
end
hold(queue_ttl, id, place_ms)
keep(queue, place_ms)
return 0
`)

// syncScript renews the first ids and removes the rest. Renewing puts back a
// lease that Redis has lost, so the count is right again after a restart.
// The announcement may fail: from Redis 7, a new user is allowed no channels.
var syncScript = redis.NewScript(keyCount, prelude+`
local channel, lease_ms, last_held = ARGV[1], ARGV[2], 3 + ARGV[3]

for i = 4, last_held do hold(inflight, ARGV[i], lease_ms) end
for i = last_held + 1, #ARGV do
  redis.call('ZREM', inflight, ARGV[i])
  leave_queue(ARGV[i])
end
if #ARGV > last_held then redis.pcall('PUBLISH', channel, '') end
return 0
`)
