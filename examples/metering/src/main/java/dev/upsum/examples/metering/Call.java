package dev.upsum.examples.metering;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** One call of the API, priced. */
record Call(@Nullable String user, long tokens, BigDecimal cost, double millis, boolean failed) {}
