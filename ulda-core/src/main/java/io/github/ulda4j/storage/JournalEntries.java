package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.JournalEntry.Action;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the entries of one transaction, for an adapter that has {@link JournalStorage}. */
public final class JournalEntries {
  private final List<JournalEntry> entries = new ArrayList<>();
  private final Instant time;

  /** Begins a transaction that is written at this time. */
  public JournalEntries(Instant time) {
    this.time = time.truncatedTo(ChronoUnit.MILLIS);
  }

  /** Adds records that were created under these IDs. */
  public void addCreates(long[] ids, List<NewResource> batch) {
    for (int i = 0; i < ids.length; i++) {
      NewResource row = batch.get(i);
      add(Action.CREATE, ids[i], 0, row.owner(), row.principal(), row.payload().length, 0);
    }
  }

  /**
   * Adds a mutation that was applied.
   *
   * @param replaced what was really stored, with its metadata
   */
  public void addMutation(Mutation mutation, StoredWitness replaced) {
    add(
        mutation instanceof Mutation.Update ? Action.UPDATE : Action.DELETE,
        mutation.id(),
        replaced.version() + 1,
        replaced.owner(),
        mutation.principal(),
        mutation instanceof Mutation.Update update ? update.payload().length : 0,
        size(replaced));
  }

  /**
   * Adds a record that changed hands.
   *
   * @param before what was stored, with its metadata
   */
  public void addAssignment(long id, StoredWitness before, String owner) {
    add(Action.UNASSIGN, id, before.version(), before.owner(), null, 0, size(before));
    add(Action.ASSIGN, id, before.version(), owner, null, size(before), 0);
  }

  /** Adds a record that was imported. */
  public void addImport(Resource record) {
    long size = record.payload().length;
    add(Action.IMPORT, record.id(), record.version(), record.owner(), null, size, 0);
  }

  /** Returns how many entries {@link #take} would return. */
  public int size() {
    return entries.size();
  }

  /** Returns the entries in the order in which they were added, and forgets them. */
  public List<JournalEntry> take() {
    List<JournalEntry> taken = List.copyOf(entries);
    entries.clear();
    return taken;
  }

  private void add(
      Action action,
      long id,
      long version,
      @Nullable String owner,
      @Nullable String principal,
      long size,
      long previousSize) {
    entries.add(new JournalEntry(action, id, version, owner, principal, size, previousSize, time));
  }

  private static long size(StoredWitness stored) {
    return requireNonNull(stored.metadata(), "metadata").size();
  }
}
