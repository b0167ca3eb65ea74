package io.github.ulda4j.examples.embedded;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps each record to the user who created it, and each user within a number of bytes.
 *
 * <p>A write's growth is charged when it is permitted, so concurrent writes cannot overshoot; what
 * it frees is credited only once it has committed. The command holds its records' turn from {@link
 * #permits} until it is settled, so their sizes cannot change in between.
 */
final class Quota implements AccessPolicy {
  /** What a record costs beyond its payload, so that empty ones are not free. */
  static final int RECORD_COST = 256;

  private record Holding(String owner, long cost) {}

  private final long bytesPerUser;
  private final Map<Long, Holding> records = new HashMap<>();
  private final Map<String, Long> used = new HashMap<>();

  Quota(long bytesPerUser) {
    this.bytesPerUser = bytesPerUser;
  }

  synchronized long used(String user) {
    return used.getOrDefault(user, 0L);
  }

  @Override
  public synchronized boolean permits(Access access) {
    String user = user(access);
    long growth = growth(access);
    if (!access.entries().stream().allMatch(entry -> mayTouch(user, entry))
        || used(user) + growth > bytesPerUser) {
      return false;
    }
    charge(user, growth);
    return true;
  }

  @Override
  public synchronized void committed(Access access) {
    String user = user(access);
    for (Access.Entry entry : access.entries()) {
      charge(user, Math.min(0, costAfter(entry) - costBefore(entry)));
      if (entry.action() == Action.DELETE) {
        records.remove(entry.id());
      } else {
        records.put(entry.id(), new Holding(user, costAfter(entry)));
      }
    }
  }

  /** When nobody knows whether it was written, each record is taken to have its larger size. */
  @Override
  public synchronized void failed(Access access, boolean maybeWritten) {
    String user = user(access);
    if (!maybeWritten) {
      charge(user, -growth(access));
      return;
    }
    for (Access.Entry entry : access.entries()) {
      records.computeIfPresent(
          entry.id(), (id, held) -> new Holding(user, Math.max(held.cost, costAfter(entry))));
    }
  }

  private boolean mayTouch(String user, Access.Entry entry) {
    Holding held = records.get(entry.id());
    return entry.action() == Action.CREATE || (held != null && held.owner.equals(user));
  }

  private long growth(Access access) {
    return access.entries().stream()
        .filter(entry -> entry.action() != Action.READ)
        .mapToLong(entry -> Math.max(0, costAfter(entry) - costBefore(entry)))
        .sum();
  }

  private long costBefore(Access.Entry entry) {
    Holding held = records.get(entry.id());
    return held == null ? 0 : held.cost;
  }

  private static long costAfter(Access.Entry entry) {
    return entry.action() == Action.DELETE ? 0 : RECORD_COST + entry.size();
  }

  private void charge(String user, long bytes) {
    used.merge(user, bytes, Long::sum);
  }

  private static String user(Access access) {
    return requireNonNull(access.principal()).getName();
  }
}
