package io.github.ulda4j.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * All that the clients of one run did and saw, and the newest versions that they know of.
 *
 * <p>Clients continue only a version that one of them has seen. So each version that was ever
 * stored is either in a transcript or still in the database, and the {@link Ledger} can tell what
 * became of every write.
 */
final class History {
  private final long origin = System.nanoTime();
  private final AtomicLong writes = new AtomicLong();
  private final Queue<List<Event>> transcripts = new ConcurrentLinkedQueue<>();
  private final Map<Long, Version> newest = new ConcurrentHashMap<>();
  private final Set<Long> gone = ConcurrentHashMap.newKeySet();

  long now() {
    return System.nanoTime() - origin;
  }

  long nextWrite() {
    return writes.incrementAndGet();
  }

  /** Returns the list for the events of a new connection. */
  List<Event> newTranscript() {
    List<Event> transcript = new ArrayList<>();
    transcripts.add(transcript);
    return transcript;
  }

  List<List<Event>> transcripts() {
    return List.copyOf(transcripts);
  }

  <T extends Event> Stream<T> all(Class<T> kind) {
    return transcripts.stream().flatMap(List::stream).filter(kind::isInstance).map(kind::cast);
  }

  void learn(Version version) {
    newest.merge(version.id(), version, (old, seen) -> seen.age() > old.age() ? seen : old);
  }

  void learnGone(long id) {
    gone.add(id);
  }

  Version newest(long id) {
    return newest.get(id);
  }

  boolean isGone(long id) {
    return gone.contains(id);
  }

  List<Long> liveIds() {
    return newest.keySet().stream().filter(id -> !isGone(id)).toList();
  }

  /** Drafts a write that continues the newest known version of each record. */
  List<Version> update(List<Long> ids, int size) {
    long write = nextWrite();
    return ids.stream().map(id -> newest(id).next(write, size)).toList();
  }

  /** Drafts a write that deletes the first record and updates the others. */
  List<Version> delete(List<Long> ids) {
    List<Version> versions = new ArrayList<>(update(ids, Version.SMALL));
    versions.set(0, newest(ids.get(0)).deletion(versions.get(0).write()));
    return versions;
  }

  /** Drafts a write that creates up to 64 records. */
  List<Version> create(int count, int size) {
    long write = nextWrite();
    return Stream.iterate(0, i -> i + 1)
        .limit(count)
        .map(i -> Version.first(write, i, size))
        .toList();
  }
}
