package io.github.ulda4j.cluster;

import static io.github.ulda4j.cluster.Ledger.require;

import io.github.ulda4j.cluster.Event.Changed;
import io.github.ulda4j.cluster.Event.Drained;
import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.cluster.Event.Read;
import io.github.ulda4j.cluster.Event.Write;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/** Holds the replies and notifications of one connection against the {@link Ledger}. */
final class Checker {
  private final Ledger ledger;

  /** For each watched record, the age at which the connection first read or wrote it. */
  private final Map<Long, Long> watchedSince = new HashMap<>();

  /** For each watched record, the age up to which the connection has met every version. */
  private final Map<Long, Long> reached = new HashMap<>();

  private final Set<Long> ownWrites = new HashSet<>();
  private List<Version> lastReply = List.of();

  private Checker(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Fails at the first broken rule. {@code stored} is what the database holds at the end. */
  static Ledger check(History history, List<Version> stored) {
    Ledger ledger = new Ledger(history, stored);
    history.transcripts().forEach(transcript -> transcript.forEach(new Checker(ledger)::accept));
    return ledger;
  }

  private void accept(Event event) {
    if (event instanceof Write write) {
      check(write);
    } else if (event instanceof Read read) {
      check(read);
    } else if (event instanceof Changed changed) {
      check(changed);
    } else {
      check((Drained) event);
    }
  }

  private void check(Write write) {
    if (write.outcome() == Outcome.OK) {
      ownWrites.add(write.number());
      replied(write.versions());
    } else if (write.outcome() == Outcome.CONFLICT) {
      require(
          write.versions().stream()
              .anyMatch(v -> wasSentBefore(ledger.winner(v.id(), v.age()), write.endedAt())),
          "a valid continuation was refused",
          write);
    } else if (write.outcome() == Outcome.OVER_QUOTA) {
      require(
          write.versions().stream().anyMatch(this::mayGrow),
          "a write that grows nothing was over quota",
          write);
    } else if (write.outcome() == Outcome.NOT_FOUND) {
      checkAbsence(write.versions().stream().map(Version::id).toList(), write.endedAt());
    }
  }

  private void check(Read read) {
    if (read.outcome() == Outcome.NOT_FOUND) {
      checkAbsence(read.ids(), read.endedAt());
    }
    if (read.outcome() != Outcome.OK) {
      return;
    }
    List<Long> ids = read.found().stream().map(Version::id).toList();
    require(ids.equals(read.ids()), "a read returned other records", read);
    for (Version found : read.found()) {
      require(
          !ledger.wasReplacedBefore(found.id(), found.age(), read.sentAt()), "a stale read", found);
      for (Version sibling : ledger.writeOf(found).versions()) {
        int at = ids.indexOf(sibling.id());
        require(
            at < 0 || read.found().get(at).age() >= sibling.age(),
            "a read saw part of a batch",
            read);
      }
    }
    replied(read.found());
  }

  private void check(Changed changed) {
    Optional<Version> any =
        changed.updated().stream()
            .findFirst()
            .or(() -> changed.deleted().stream().findFirst().flatMap(ledger::deletion));
    require(any.isPresent(), "a notification of no commit", changed);
    List<Version> share =
        ledger.writeOf(any.get()).versions().stream()
            .filter(v -> v.age() > watchedSince.getOrDefault(v.id(), Long.MAX_VALUE))
            .toList();
    require(
        changed.updated().equals(share.stream().filter(v -> !v.isDeletion()).toList())
            && changed
                .deleted()
                .equals(share.stream().filter(Version::isDeletion).map(Version::id).toList()),
        "a notification is not the watcher's share of one commit",
        changed,
        share);
    for (Version version : share) {
      long before = passOwnWrites(version.id());
      require(version.age() > before, "a watcher got a version that it had met", version);
      require(version.age() == before + 1, "a watcher missed a version", before, version);
      reached.put(version.id(), version.age());
    }
  }

  private void check(Drained drained) {
    for (Version version : lastReply) {
      require(
          !reached.containsKey(version.id()) || passOwnWrites(version.id()) >= version.age(),
          "a reply overtook a notification",
          version);
    }
    lastReply = List.of();
    reached.forEach(
        (id, age) ->
            require(
                !ledger.wasReplacedBefore(id, age, drained.due()),
                "a connected watcher was left stale",
                id,
                age));
  }

  private void replied(List<Version> versions) {
    lastReply = versions;
    for (Version version : versions) {
      if (!version.isDeletion()) {
        watchedSince.putIfAbsent(version.id(), version.age());
        reached.putIfAbsent(version.id(), version.age());
      }
    }
  }

  /** A connection is not told of its own writes. Returns the age reached after those. */
  private long passOwnWrites(long id) {
    long age = reached.get(id);
    while (ledger.winner(id, age + 1).filter(v -> ownWrites.contains(v.write())).isPresent()) {
      age++;
    }
    reached.put(id, age);
    return age;
  }

  /** An upload is judged against whichever version is stored by then, so later ones count too. */
  private boolean mayGrow(Version version) {
    return version.age() == 0
        || LongStream.iterate(version.age() - 1, age -> age + 1)
            .mapToObj(age -> ledger.winner(version.id(), age))
            .takeWhile(Optional::isPresent)
            .anyMatch(stored -> stored.orElseThrow().size() < version.size());
  }

  private void checkAbsence(List<Long> ids, long time) {
    require(
        ids.stream().anyMatch(id -> wasSentBefore(ledger.deletion(id), time)),
        "records that exist were not found",
        ids);
  }

  private boolean wasSentBefore(Optional<Version> version, long time) {
    return version.filter(v -> ledger.writeOf(v).sentAt() < time).isPresent();
  }
}
