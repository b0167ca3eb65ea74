package io.github.ulda4j.internal.settings;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a host chose, except storage.
 *
 * @param limits the limits that differ from their defaults
 * @param timeouts the timeouts that differ from their defaults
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
    Path spoolDirectory) {

  /** The payload bytes a second that 20 kB/s carry, after Base64 and the waits for replies. */
  private static final long SLOWEST_PAYLOAD_RATE = 14_000;

  public Settings {
    limits = new ChosenLimits(limits).withDefaults();
    timeouts = Map.copyOf(timeouts);
  }

  public long limit(Limit limit) {
    return requireNonNull(limits.get(limit));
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
