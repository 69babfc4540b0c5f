/** Running totals and rankings in Redis or Valkey, exactly once: {@link dev.upsum.redis.RedisStore}. It needs Jedis. */
@NullMarked
package dev.upsum.redis;

import org.jspecify.annotations.NullMarked;
