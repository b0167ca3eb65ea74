package io.github.ulda4j.simulation;

import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.UsageChanges;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Who owns each record of the {@link Database}, and the usage that the database keeps. */
final class Owners {
  static final List<String> NAMES = List.of("ann", "bob");

  private final World world;
  private final Database database;

  /** Each record's owners, from the first to the present one. Null stands for none. */
  private final Map<Long, List<Tenure>> tenures = new HashMap<>();

  private final Map<Version, String> ownerWhenWritten = new IdentityHashMap<>();
  private final Map<String, OwnerUsage> usage = new HashMap<>();

  /** An owner's time with a record began at {@code since}, on the scale of {@link Op#number}. */
  private record Tenure(String owner, int since) {}

  Owners(World world, Database database) {
    this.world = world;
    this.database = database;
  }

  String of(long id) {
    List<Tenure> all = tenures.get(id);
    return all == null ? null : all.get(all.size() - 1).owner;
  }

  /** Returns null in a run without ownership, whose storage lacks the capability. */
  Metadata metadata(Version current) {
    return world.scenario.hasOwners()
        ? new Metadata(of(current.id()), current.payload().length)
        : null;
  }

  OwnerUsage usage(String owner) {
    return usage.getOrDefault(owner, new OwnerUsage(owner, 0, 0));
  }

  Stream<Version> recordsOf(String owner) {
    return database.records().filter(version -> owner.equals(of(version.id())));
  }

  /** Gives a record to an owner, whatever its quota. */
  void assign(Version current, String owner) {
    count(of(current.id()), -1, -current.payload().length);
    setOwner(current.id(), owner);
    count(owner, 1, current.payload().length);
    checkSums();
  }

  void setOwner(long id, String owner) {
    tenures
        .computeIfAbsent(id, first -> new ArrayList<>(List.of(new Tenure(null, 0))))
        .add(new Tenure(owner, world.nextNumber()));
  }

  /** Commits with the arithmetic that real adapters use, and holds the result against the rows. */
  void commit(UsageChanges changes, Runnable write) {
    changes.requireWithinQuotas(this::usage);
    Map<String, OwnerUsage> before = new HashMap<>(usage);
    write.run();
    changes.changes().forEach(change -> count(change.owner(), change.records(), change.bytes()));
    checkSums();
    Quota quota = world.scenario.quota;
    usage.forEach(
        (owner, now) -> {
          OwnerUsage old = before.getOrDefault(owner, new OwnerUsage(owner, 0, 0));
          world.check(
              now.records() <= Math.max(old.records(), quota.records())
                  && now.bytes() <= Math.max(old.bytes(), quota.bytes()),
              Rule.USAGE_NEVER_GROWS_PAST_THE_QUOTA,
              now);
        });
  }

  /** Checks a write that has just been committed. */
  void written(Op op) {
    for (Version version : op.written) {
      String owner = of(version.id());
      ownerWhenWritten.put(version, owner);
      if (op.connection != null) {
        boolean permitted =
            op.isCreate()
                ? Objects.equals(owner, op.connection.owner)
                : world.scenario.sharing == Sharing.WRITE || !op.connection.isStrangerTo(owner);
        world.check(permitted, Rule.ONLY_THE_ENTITLED_WRITE, op);
      }
    }
  }

  boolean wasHiddenWhenWritten(Version version, Connection from) {
    return hidesRecords() && from.isStrangerTo(ownerWhenWritten.get(version));
  }

  /** Whether one of a command's records has been hidden from its sender ever since it arrived. */
  boolean alwaysHid(Op op) {
    return hidesRecords()
        && Arrays.stream(op.namedIds())
            .anyMatch(id -> since(op, id).allMatch(op.connection::isStrangerTo));
  }

  /** Whether one of a command's records has been someone else's at some time since it arrived. */
  boolean mayHaveMetStranger(Op op) {
    return Arrays.stream(op.namedIds())
        .anyMatch(id -> since(op, id).anyMatch(op.connection::isStrangerTo));
  }

  boolean changedHands(Op op) {
    return Arrays.stream(op.ids).anyMatch(id -> since(op, id).count() > 1);
  }

  boolean hidesRecords() {
    return world.scenario.sharing == Sharing.NONE;
  }

  private Stream<String> since(Op op, long id) {
    List<Tenure> all = tenures.getOrDefault(id, List.of(new Tenure(null, 0)));
    int first = all.size() - 1;
    while (all.get(first).since > op.number) {
      first--;
    }
    return all.stream().skip(first).map(Tenure::owner);
  }

  private void count(String owner, long records, long bytes) {
    if (owner != null) {
      OwnerUsage old = usage(owner);
      usage.put(owner, new OwnerUsage(owner, old.records() + records, old.bytes() + bytes));
    }
  }

  private void checkSums() {
    for (String owner : NAMES) {
      long bytes = recordsOf(owner).mapToLong(version -> version.payload().length).sum();
      world.check(
          usage(owner).equals(new OwnerUsage(owner, recordsOf(owner).count(), bytes)),
          Rule.USAGE_IS_THE_SUM_OF_THE_ROWS,
          usage(owner));
    }
  }
}
