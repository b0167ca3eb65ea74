package io.github.ulda4j.simulation;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Mutation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * When each record of the {@link Database} ends. Storage goes by the lifetimes that the servers
 * hand it, and the rules go by those that the host's policy promised.
 */
final class Lifetimes {
  private static final List<Lifetime> CHOICES =
      List.of(
          Lifetime.unchanged(),
          Lifetime.forever(),
          Lifetime.of(Duration.ofMillis(2)),
          Lifetime.of(Duration.ofMillis(30)),
          Lifetime.of(Duration.ofMillis(90)),
          Lifetime.of(Duration.ofMillis(1500)));

  private final World world;
  private final Database database;
  private final Map<Long, Instant> stored = new HashMap<>();
  private final Map<Long, Instant> promised = new HashMap<>();

  Lifetimes(World world, Database database) {
    this.world = world;
    this.database = database;
  }

  /** The host's policy. It goes by the size, so that the model can tell what it has said. */
  static Lifetime forSize(long size) {
    return CHOICES.get((int) (size % CHOICES.size()));
  }

  Instant now() {
    return Instant.EPOCH.plusNanos(world.now());
  }

  boolean hasExpired(long id) {
    return isOver(stored.get(id), now());
  }

  /** Gives an end to a record that was there from the start. */
  void seed(long id) {
    Lifetime lifetime = Lifetime.until(Instant.ofEpochMilli(world.dice.between(0, 4) * 20L));
    store(id, lifetime);
    promised.put(id, stored.get(id));
  }

  void store(long id, Lifetime lifetime) {
    Instant end = stored.compute(id, (same, old) -> lifetime.end(now(), old));
    if (end != null) {
      long left = Duration.between(now(), end).toNanos();
      world.after(left + MILLISECONDS.toNanos(world.dice.between(0, 1000)), () -> remindFeeds(id));
    }
  }

  private void remindFeeds(long id) {
    if (database.current(id) != null && hasExpired(id)) {
      database.feeds().forEach(Feed::reportExpiry);
    }
  }

  /** Checks a client's write that has just been committed, and notes what it was promised. */
  void written(Op op) {
    for (Version version : op.written) {
      Instant old = promised.get(version.id());
      world.check(!isOver(old, now()), Rule.NO_EXPIRED_RECORD_IS_RETURNED, op);
      if (world.scenario.expires && !version.isDeletion()) {
        Instant end = forSize(version.payload().length).end(now(), old);
        promised.put(version.id(), end);
        if (old != null && (end == null || end.isAfter(old))) {
          world.note(Milestone.RECORD_RENEWED);
        }
      }
    }
  }

  void checkReturned(Op op, long id) {
    world.check(!isOver(promised.get(id), op.arrivedAt), Rule.NO_EXPIRED_RECORD_IS_RETURNED, op);
  }

  /** Whether a client may be told that the record is absent. */
  boolean mayBeGone(long id) {
    return isOver(promised.get(id), now());
  }

  void checkSwept(long id) {
    world.check(mayBeGone(id), Rule.NO_RENEWED_RECORD_IS_LOST, id);
    world.note(Milestone.RECORD_SWEPT);
  }

  void checkAllSwept() {
    database
        .records()
        .forEach(row -> world.check(!mayBeGone(row.id()), Rule.EXPIRED_RECORDS_ARE_DELETED, row));
  }

  ExpiryStorage.Due due(int limit) {
    List<Long> byEnd =
        database
            .records()
            .map(Version::id)
            .filter(stored::containsKey)
            .sorted(Comparator.comparing(stored::get))
            .toList();
    List<Mutation.Delete> deletions =
        byEnd.stream()
            .limit(limit)
            .filter(this::hasExpired)
            .map(id -> Mutation.Delete.expired(id, database.lookUp(id)))
            .toList();
    return new ExpiryStorage.Due(
        deletions,
        byEnd.size() == deletions.size()
            ? null
            : Duration.between(now(), stored.get(byEnd.get(deletions.size()))));
  }

  private static boolean isOver(Instant end, Instant time) {
    return end != null && !time.isBefore(end);
  }
}
