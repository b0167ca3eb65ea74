package io.github.ulda4j.internal.settings;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a host chose, except storage.
 *
 * @param limits the limits that differ from their defaults
 * @param timeouts the timeouts that differ from their defaults
 * @param spoolDirectory null if the host has named none
 */
public record Settings(
    Map<Limit, Long> limits,
    Map<Timeout, Duration> timeouts,
    WitnessVerifier witnessVerifier,
    @Nullable ProofVerifier proofVerifier,
    @Nullable AccessPolicy accessPolicy,
    @Nullable ServerObserver observer,
    @Nullable Ownership ownership,
    @Nullable AuditListener auditListener,
    @Nullable LifetimePolicy lifetimes,
    @Nullable PluginContext pluginContext,
    @Nullable CommandTracer tracer,
    @Nullable Path spoolDirectory) {

  /** The payload bytes a second that 20 kB/s carry, after Base64 and the waits for replies. */
  private static final long SLOWEST_PAYLOAD_RATE = 14_000;

  public Settings {
    limits = Map.copyOf(limits);
    new ChosenLimits(limits).requireAgreement();
    timeouts = Map.copyOf(timeouts);
  }

  /** Returns a limit's value while the server has all the memory that it can have. */
  public long limit(Limit limit) {
    ChosenLimits chosen = new ChosenLimits(limits);
    return chosen.within(chosen.memory(), limit);
  }

  /** Returns the value of every limit while the server has that much memory. */
  public Map<Limit, Long> limitsWithin(long memory) {
    ChosenLimits chosen = new ChosenLimits(limits);
    Map<Limit, Long> all = new EnumMap<>(Limit.class);
    for (Limit limit : Limit.values()) {
      all.put(limit, chosen.within(memory, limit));
    }
    return all;
  }

  public long nanos(Timeout timeout) {
    Duration chosen = timeouts.get(timeout);
    if (chosen != null) {
      return chosen.toNanos();
    }
    long usual = timeout.defaultValue().toNanos();
    return switch (timeout) {
      case UPLOAD -> Math.max(usual, nanosOnTheSlowestLink(Limit.UPLOAD_BYTES));
      case PIN -> Math.max(usual, nanosOnTheSlowestLink(Limit.RECORD_BYTES));
      default -> usual;
    };
  }

  private long nanosOnTheSlowestLink(Limit bytes) {
    return Math.min(SECONDS.toNanos(limit(bytes) / SLOWEST_PAYLOAD_RATE), Long.MAX_VALUE / 4);
  }
}
