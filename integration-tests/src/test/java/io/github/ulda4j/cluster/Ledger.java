package io.github.ulda4j.cluster;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.cluster.Event.Write;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Works out which writes were applied, and fails unless they give each record one unbroken line of
 * versions that ends in what the database holds.
 *
 * <p>A write counts as applied, with all its entries, once it was acknowledged or any one entry was
 * seen. Had it been applied in part, one of the others would collide with another write or be
 * missing at the end.
 */
final class Ledger {
  private static final long NEVER = Long.MAX_VALUE;

  private final Map<Long, Write> writes;

  /** For each applied write, when a client first knew of it. */
  private final Map<Long, Long> knownAt = new HashMap<>();

  private final Map<Long, NavigableMap<Long, Version>> lines = new HashMap<>();

  Ledger(History history, List<Version> stored) {
    writes = history.all(Write.class).collect(toMap(Write::number, write -> write));
    for (Write write : writes.values()) {
      if (write.outcome() == Outcome.OK) {
        write.versions().forEach(version -> seen(version, write.endedAt()));
      }
    }
    history
        .all(Event.Read.class)
        .forEach(read -> read.found().forEach(v -> seen(v, read.endedAt())));
    history
        .all(Event.Changed.class)
        .forEach(changed -> changed.updated().forEach(v -> seen(v, changed.takenAt())));
    stored.forEach(version -> seen(version, NEVER));

    knownAt.keySet().stream()
        .flatMap(number -> writes.get(number).versions().stream())
        .filter(version -> version.id() != 0)
        .forEach(this::place);
    Map<Long, Version> storedById = stored.stream().collect(toMap(Version::id, v -> v));
    List.copyOf(lines.keySet()).forEach(id -> checkLine(id, storedById.get(id)));
    checkUnansweredCreates(stored.stream().filter(v -> !lines.containsKey(v.id())).toList());
  }

  static void require(boolean holds, String rule, Object... evidence) {
    if (!holds) {
      throw new AssertionError(rule + ": " + List.of(evidence));
    }
  }

  Write writeOf(Version version) {
    return writes.get(version.write());
  }

  boolean wasApplied(Write write) {
    return knownAt.containsKey(write.number());
  }

  Optional<Version> winner(long id, long age) {
    return Optional.ofNullable(lines.get(id).get(age));
  }

  Optional<Version> deletion(long id) {
    return Optional.of(lines.get(id).lastEntry().getValue()).filter(Version::isDeletion);
  }

  /** Whether some client knew, before that time, of a write that replaced this version. */
  boolean wasReplacedBefore(long id, long age, long time) {
    return winner(id, age + 1).filter(next -> knownAt.get(next.write()) < time).isPresent();
  }

  private void seen(Version version, long time) {
    Write write = writeOf(version);
    require(
        write != null
            && (write.versions().contains(version) || write.versions().contains(version.withId(0))),
        "a version that nobody wrote",
        version);
    require(!write.outcome().isRefusal(), "a refused write took effect", write);
    knownAt.merge(write.number(), time, Math::min);
  }

  private void place(Version version) {
    Version rival =
        lines.computeIfAbsent(version.id(), id -> new TreeMap<>()).put(version.age(), version);
    if (rival != null) {
      require(false, "two winners for one witness", version, writeOf(version), writeOf(rival));
    }
  }

  private void checkLine(long id, Version stored) {
    NavigableMap<Long, Version> line = lines.get(id);
    Version last = line.lastEntry().getValue();
    require(last.age() == line.size() - 1, "a write continued one that was not applied", last);
    require(
        line.headMap(last.age()).values().stream().noneMatch(Version::isDeletion),
        "a deleted record came back",
        last);
    if (stored != null) {
      require(stored.equals(last), "a write was lost, whole or in part", writeOf(last), stored);
    } else if (!last.isDeletion()) {
      placeUnansweredDeletion(last);
    }
  }

  /**
   * A deletion on its own leaves nothing that names its write, so the earliest that fits will do.
   */
  private void placeUnansweredDeletion(Version last) {
    Optional<Write> cause =
        writes.values().stream()
            .filter(write -> write.outcome() == Outcome.UNANSWERED)
            .filter(write -> write.versions().equals(List.of(last.deletion(write.number()))))
            .min(comparingLong(Write::sentAt));
    require(cause.isPresent(), "a record vanished", last);
    knownAt.put(cause.get().number(), NEVER);
    place(cause.get().versions().get(0));
  }

  private void checkUnansweredCreates(List<Version> unclaimed) {
    for (List<Version> rows : unclaimed.stream().collect(groupingBy(Version::write)).values()) {
      List<Version> sent = writeOf(rows.get(0)).versions();
      List<Version> created = rows.stream().map(row -> row.withId(0)).toList();
      require(
          created.size() == sent.size() && created.containsAll(sent),
          "a create was applied in part, or twice",
          sent,
          rows);
    }
  }
}
