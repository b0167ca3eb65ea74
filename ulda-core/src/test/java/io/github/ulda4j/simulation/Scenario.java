package io.github.ulda4j.simulation;

import static java.util.Map.entry;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.settings.LimitDependency;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * The set-up of one run. Most features are off in any one run, because faults that are always on
 * hide one another: a server that keeps dropping its watchers never shows one going stale.
 */
final class Scenario {
  private static final long ROOMY = 1 << 30;

  /** The highest value of each limit that counts as tight. */
  private static final Map<Limit, Integer> TIGHT =
      new EnumMap<>(
          Map.ofEntries(
              entry(Limit.CONNECTIONS, 4),
              entry(Limit.ASSEMBLY_BYTES, 3000),
              entry(Limit.INGRESS_BYTES, 12_000),
              entry(Limit.PENDING_COMMANDS, 8),
              entry(Limit.QUEUE_SLOTS, 12),
              entry(Limit.READ_BYTES, 8000),
              entry(Limit.PINNED_BYTES, 8000),
              entry(Limit.STAGING_BYTES, 8000),
              entry(Limit.SPOOL_BYTES, 6000),
              entry(Limit.OUTBOUND_BYTES, 15_000),
              entry(Limit.SUBSCRIPTIONS, 12),
              entry(Limit.KNOWN_WITNESSES, 2),
              entry(Limit.FEED_BYTES, 5000),
              entry(Limit.CONNECTION_COMMANDS, 4),
              entry(Limit.CONNECTION_INGRESS_BYTES, 4000),
              entry(Limit.CONNECTION_SUBSCRIPTIONS, 4),
              entry(Limit.CONNECTION_OUTBOUND_BYTES, 10_000),
              entry(Limit.CONNECTION_OUTBOUND_MESSAGES, 8),
              entry(Limit.RECORD_BYTES, 2000),
              entry(Limit.UPLOAD_BYTES, 3000),
              entry(Limit.UPLOAD_ENTRIES, 3)));

  final int servers;
  final int clients;
  final int commandsPerClient;
  final int records;
  final int storageConcurrency;
  final int processors;
  final boolean hasFeed;
  final boolean groupsCommits;

  /** Whether some payloads need fragments. It is rare, because copying them is slow. */
  final boolean largePayloads;

  /** Whether some staged writes have more records than a command can carry. */
  final boolean wideWrites;

  /** Whether clients do little but read large payloads, so that they meet at one version. */
  final boolean manyDownloads;

  final boolean hasDisk;
  final boolean readsInPieces;

  /** It is far lower than a real disk's, so that small payloads go through the spool too. */
  final int smallTransferBytes;

  /** Null in a run without ownership. */
  final Sharing sharing;

  final Quota quota;

  /** How often an administrator calls. */
  final int visits;

  /** Whether the host gives records lifetimes. */
  final boolean expires;

  private final Map<Limit, Long> tightLimits = new EnumMap<>(Limit.class);
  private final Map<Limit, Long> roomyLimits = new EnumMap<>(Limit.class);
  private final Map<Timeout, Duration> shortTimeouts = new EnumMap<>(Timeout.class);
  private final Map<Fault, Double> rates = new EnumMap<>(Fault.class);

  Scenario(Dice dice) {
    servers = dice.between(1, 3);
    clients = dice.between(2, 6);
    commandsPerClient = dice.between(4, 20);
    hasFeed = servers > 1 || dice.oneIn(4);
    groupsCommits = !dice.oneIn(3);
    storageConcurrency = dice.between(1, 6);
    processors = dice.pick(List.of(2, 16));
    largePayloads = dice.oneIn(15);
    // A run with both takes hundreds of megabytes, so it stays rare.
    wideWrites = dice.oneIn(largePayloads ? 150 : 15);
    records = wideWrites ? ProtocolLimits.MAX_ENTRIES + 16 : dice.between(1, 6);

    sharing =
        dice.oneIn(3)
            ? dice.pick(List.of(Sharing.NONE, Sharing.NONE, Sharing.READ, Sharing.WRITE))
            : null;
    quota =
        hasOwners() && dice.oneIn(2)
            ? new Quota(dice.between(1, 8), dice.between(10, dice.oneIn(2) ? 80 : 5000))
            : Quota.UNLIMITED;
    expires = dice.oneIn(4);
    // Without a feed an administrator would block for the turn that the sweeper holds.
    visits = hasOwners() && (hasFeed || !expires) && dice.oneIn(2) ? dice.between(1, 8) : 0;
    manyDownloads = largePayloads && dice.oneIn(3);
    hasDisk = !dice.oneIn(4);
    readsInPieces = !dice.oneIn(3);
    smallTransferBytes = dice.pick(List.of(0, 20, 1000, ProtocolLimits.MAX_ATTACHMENT));
    int faultOdds = dice.between(2, 8);
    for (Fault fault : Fault.values()) {
      if (dice.oneIn(faultOdds)) {
        rates.put(fault, fault.highestRate * dice.fraction());
      }
    }
    int limitOdds = dice.pick(List.of(3, 10, 30, 1000));
    TIGHT.forEach(
        (limit, highest) -> {
          long scale = largePayloads && limit.name().endsWith("_BYTES") ? 1000 : 1;
          if (dice.oneIn(limitOdds)) {
            tightLimits.put(limit, scale * dice.between(1 + highest / 8, highest));
          }
        });
    for (LimitDependency pair : LimitDependency.ALL) {
      lowerToFit(pair);
    }
    for (Timeout timeout :
        List.of(
            Timeout.READ_WAIT,
            Timeout.UPLOAD,
            Timeout.PIN,
            Timeout.TRANSFER_STALL,
            Timeout.FEED_WAIT)) {
      if (dice.oneIn(5)) {
        shortTimeouts.put(timeout, Duration.ofMillis(dice.between(1, 10)));
      }
    }
  }

  /** A server refuses limits that contradict each other. */
  private void lowerToFit(LimitDependency pair) {
    long highest = pair.highestWithin(limit(pair.outer()));
    if (highest < limit(pair.inner())) {
      (highest < ROOMY / 2 ? tightLimits : roomyLimits).put(pair.inner(), Math.max(1, highest));
    }
  }

  private long limit(Limit limit) {
    return tightLimits.getOrDefault(
        limit, roomyLimits.getOrDefault(limit, Math.min(ROOMY, limit.maximum())));
  }

  boolean hasOwners() {
    return sharing != null;
  }

  boolean hasQuota() {
    return !quota.equals(Quota.UNLIMITED);
  }

  double rate(Fault fault) {
    return rates.getOrDefault(fault, 0.0);
  }

  boolean isTight(Limit... anyOf) {
    return Arrays.stream(anyOf).anyMatch(tightLimits::containsKey);
  }

  boolean isShort(Timeout timeout) {
    return shortTimeouts.containsKey(timeout);
  }

  /** Whether an upload can be discarded behind its client's back. */
  boolean mayLoseUploads() {
    return isShort(Timeout.UPLOAD) || isTight(Limit.STAGING_BYTES, Limit.SPOOL_BYTES);
  }

  boolean mayLosePins() {
    return isShort(Timeout.PIN) || isTight(Limit.PINNED_BYTES, Limit.SPOOL_BYTES);
  }

  /** Sets every limit, because the defaults depend on the heap and a replay must not. */
  Map<Limit, Long> limits() {
    Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    for (Limit limit : Limit.values()) {
      limits.put(limit, limit(limit));
    }
    return limits;
  }

  Map<Timeout, Duration> timeouts() {
    return shortTimeouts;
  }

  @Override
  public String toString() {
    return "%d servers, %d clients, feed %b, group commit %b, limits %s, timeouts %s, faults %s, sharing %s, %s, expiry %b"
        .formatted(
            servers,
            clients,
            hasFeed,
            groupsCommits,
            tightLimits,
            shortTimeouts,
            rates.keySet(),
            sharing,
            quota,
            expires);
  }
}
