package io.github.ulda4j.storage;

import io.github.ulda4j.Quota;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What one storage call does to the usage of owners, for an adapter with {@link OwnershipStorage}.
 * Add each batch that will be applied, {@linkplain #requireWithinQuotas check} the whole, and store
 * the {@linkplain #changes changes} in the same commit.
 */
public final class UsageChanges {
  private final Map<String, Change> byOwner = new TreeMap<>();

  /**
   * The change to one owner's usage.
   *
   * @param owner the owner's name
   * @param records how many records it gains, or if negative loses
   * @param bytes the same for bytes
   * @param ceiling what its usage may be afterwards; unlimited in whatever no batch grows
   */
  public record Change(String owner, long records, long bytes, Quota ceiling) {
    private Change plus(Change other) {
      return new Change(
          owner,
          records + other.records,
          bytes + other.bytes,
          new Quota(
              Math.min(ceiling.records(), other.ceiling.records()),
              Math.min(ceiling.bytes(), other.ceiling.bytes())));
    }

    private Change limitedWhereItGrows() {
      return new Change(
          owner,
          records,
          bytes,
          new Quota(
              records > 0 ? ceiling.records() : Long.MAX_VALUE,
              bytes > 0 ? ceiling.bytes() : Long.MAX_VALUE));
    }
  }

  /** Starts with no change. */
  public UsageChanges() {}

  /** Counts the records of a create. */
  public UsageChanges addCreate(List<NewResource> batch) {
    for (NewResource created : batch) {
      String owner = created.owner();
      if (owner != null) {
        add(new Change(owner, 1, created.payload().length, created.quota()));
      }
    }
    return this;
  }

  /**
   * Counts one batch. Only its net growth is held to the quota.
   *
   * @param stored gives the metadata of the record that a mutation replaces
   */
  public UsageChanges addBatch(List<Mutation> batch, Function<Mutation, Metadata> stored) {
    Map<String, Change> net = new HashMap<>(2);
    for (Mutation mutation : batch) {
      Metadata before = stored.apply(mutation);
      String owner = before.owner();
      if (owner != null) {
        net.merge(
            owner,
            mutation instanceof Mutation.Update update
                ? new Change(owner, 0, update.payload().length - before.size(), update.quota())
                : new Change(owner, -1, -before.size(), Quota.UNLIMITED),
            Change::plus);
      }
    }
    net.values().forEach(this::add);
    return this;
  }

  /**
   * Returns the changes in the order of the owners' names. An owner whose usage no batch changes is
   * left out.
   */
  public List<Change> changes() {
    return List.copyOf(byOwner.values());
  }

  /**
   * Checks the changes against the usage that is stored now.
   *
   * @throws StorageException {@linkplain StorageException#overQuota over quota}, naming each owner
   *     who would be
   */
  public void requireWithinQuotas(Function<String, OwnerUsage> stored) {
    Set<String> over = new HashSet<>();
    for (Change change : byOwner.values()) {
      OwnerUsage before = stored.apply(change.owner);
      if (before.records() + change.records > change.ceiling.records()
          || before.bytes() + change.bytes > change.ceiling.bytes()) {
        over.add(change.owner);
      }
    }
    if (!over.isEmpty()) {
      throw StorageException.overQuota(over);
    }
  }

  private void add(Change change) {
    if (change.records != 0 || change.bytes != 0) {
      byOwner.merge(change.owner, change.limitedWhereItGrows(), Change::plus);
    }
  }
}
