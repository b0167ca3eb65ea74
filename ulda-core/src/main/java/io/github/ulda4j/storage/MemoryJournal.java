package io.github.ulda4j.storage;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The journal of an {@link InMemoryStorage}. Entries are numbered from 1, and a consumer's position
 * is the number of the last one that it has had.
 */
final class MemoryJournal implements JournalStorage {
  /** The records' monitor, so that a write and its entries are one step. */
  private final Object lock;

  /** No consumer is owed more entries than this, because they are on the heap. */
  private final long capacity;

  /** Each commit, under the number of its last entry. */
  @GuardedBy("lock")
  private final NavigableMap<Long, List<JournalEntry>> commits = new TreeMap<>();

  @GuardedBy("lock")
  private final Map<String, Registration> consumers = new HashMap<>();

  @GuardedBy("lock")
  private final Set<String> delivering = new HashSet<>();

  @GuardedBy("lock")
  private long newest;

  private static final class Registration {
    long position;
    long maxLag;

    Registration(long position) {
      this.position = position;
    }
  }

  MemoryJournal(Object lock, long capacity) {
    this.lock = lock;
    this.capacity = capacity;
  }

  boolean isOn() {
    synchronized (lock) {
      return !consumers.isEmpty();
    }
  }

  /** Adds one commit, whose entries are worked out only if somebody will read them. */
  void append(Consumer<JournalEntries> commit) {
    synchronized (lock) {
      if (!isOn()) {
        return;
      }
      JournalEntries entries = new JournalEntries(Instant.now());
      commit.accept(entries);
      if (entries.size() > 0) {
        newest += entries.size();
        commits.put(newest, entries.take());
        trim();
      }
    }
  }

  @Override
  public void register(String name, long maxLag) {
    synchronized (lock) {
      Registration added = new Registration(newest);
      consumers.computeIfAbsent(name, absent -> added).maxLag = Math.min(maxLag, capacity);
    }
  }

  @Override
  public boolean remove(String name) {
    synchronized (lock) {
      boolean existed = consumers.remove(name) != null;
      trim();
      return existed;
    }
  }

  @Override
  public Map<String, Long> lags() {
    Map<String, Long> lags = new TreeMap<>();
    synchronized (lock) {
      for (Map.Entry<String, Registration> consumer : consumers.entrySet()) {
        lags.put(consumer.getKey(), newest - consumer.getValue().position);
      }
    }
    return lags;
  }

  @Override
  public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
    Registration registration;
    List<JournalEntry> entries = new ArrayList<>();
    long missed;
    long end;
    synchronized (lock) {
      registration = consumers.get(name);
      if (registration == null) {
        return Delivery.UNREGISTERED;
      }
      Map.Entry<Long, List<JournalEntry>> next = commits.higherEntry(registration.position);
      if (next == null) {
        return Delivery.NOTHING;
      }
      if (!delivering.add(name)) {
        return Delivery.BUSY;
      }
      end = newest;
      missed = next.getKey() - next.getValue().size() - registration.position;
      while (missed == 0 && next != null && entries.size() < DELIVERY_ENTRIES) {
        entries.addAll(next.getValue());
        next = commits.higherEntry(next.getKey());
      }
    }
    try {
      if (missed > 0) {
        consumer.missed(missed);
      } else {
        consumer.accept(Collections.unmodifiableList(entries));
      }
      synchronized (lock) {
        registration.position += missed + entries.size();
        trim();
        return registration.position < end ? Delivery.MORE : Delivery.CAUGHT_UP;
      }
    } finally {
      synchronized (lock) {
        delivering.remove(name);
      }
    }
  }

  @GuardedBy("lock")
  private void trim() {
    long unwanted = newest;
    for (Registration consumer : consumers.values()) {
      unwanted = Math.min(unwanted, Math.max(consumer.position, newest - consumer.maxLag));
    }
    commits.headMap(unwanted, true).clear();
  }
}
