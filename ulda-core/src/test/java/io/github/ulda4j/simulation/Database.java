package io.github.ulda4j.simulation;

import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OpenMemoryJournal;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.storage.UsageChanges;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The store that all servers share. It forgets nothing, so it is also the model's history. */
final class Database {
  final Owners owners;
  final OpenMemoryJournal journal = new OpenMemoryJournal();

  private final World world;
  private final List<List<Version>> histories = new ArrayList<>();
  private final List<Feed> feeds = new ArrayList<>();

  Database(World world) {
    this.world = world;
    owners = new Owners(world, this);
  }

  Version insert(Witness witness, byte[] payload, Op writer) {
    Version first = new Version(histories.size() + 1, 0, witness, payload, writer);
    histories.add(new ArrayList<>(List.of(first)));
    return first;
  }

  void attach(Feed feed) {
    feeds.add(feed);
  }

  /** Returns every version of a record: none if it was never created. */
  List<Version> history(long id) {
    return id <= histories.size() ? histories.get((int) id - 1) : List.of();
  }

  /** Returns null for a record that is deleted or was never created. */
  Version current(long id) {
    List<Version> history = history(id);
    Version last = history.isEmpty() ? null : history.get(history.size() - 1);
    return last == null || last.isDeletion() ? null : last;
  }

  long newestId() {
    return histories.size();
  }

  Stream<Version> records() {
    return LongStream.rangeClosed(1, newestId()).mapToObj(this::current).filter(Objects::nonNull);
  }

  int[] latestNumbers(long[] ids) {
    int[] numbers = new int[ids.length];
    Arrays.setAll(numbers, i -> Math.max(0, history(ids[i]).size() - 1));
    return numbers;
  }

  /**
   * Returns the versions that a command may have found at one of its records: from the latest when
   * it arrived, or when its server finished an earlier write, until now.
   */
  List<Version> visibleTo(Op op, int index) {
    List<Version> history = history(op.ids[index]);
    int oldest = Math.max(0, history.size() - 1);
    while (oldest > op.versionsAtArrival[index] && !precedes(history.get(oldest).writer(), op)) {
      oldest--;
    }
    return history.subList(oldest, history.size());
  }

  private static boolean precedes(Op write, Op op) {
    return write != null
        && write.server() == op.server()
        && write.number < op.number
        && !write.unanswerable;
  }

  /** Storage without a feed keeps no versions. */
  long storedNumber(Version version) {
    return world.scenario.hasFeed ? version.number() : 0;
  }

  void create(List<Op> ops, List<NewResource> batch) {
    Iterator<NewResource> rows = batch.iterator();
    commitWithinQuotas(
        new UsageChanges().addCreate(batch),
        () ->
            ops.forEach(
                op ->
                    commit(
                        op,
                        item -> {
                          Version first = insert(item.witness(), item.payload(), op);
                          owners.setOwner(first.id(), rows.next().owner());
                          return first;
                        })));
    long[] ids = ops.stream().flatMap(op -> op.written.stream()).mapToLong(Version::id).toArray();
    journal.append(entries -> entries.addCreates(ids, batch));
  }

  long[] assign(long[] ids, String owner) {
    long[] changed =
        Arrays.stream(ids)
            .filter(id -> current(id) != null && !owner.equals(owners.of(id)))
            .toArray();
    journal.append(
        entries ->
            Arrays.stream(changed).forEach(id -> entries.addAssignment(id, stored(id), owner)));
    Arrays.stream(changed).forEach(id -> owners.assign(current(id), owner));
    world.trace(owner, "is given", Arrays.toString(changed));
    Op assignment = Op.assignment(changed);
    feeds.forEach(feed -> feed.offer(assignment));
    return changed;
  }

  /** Compares as a real database would, by what the server says that it expects, and then sets. */
  boolean[] compareAndSet(List<Op> ops, List<List<Mutation>> batches) {
    boolean[] applied = new boolean[ops.size()];
    List<Op> winners = new ArrayList<>();
    List<Mutation> writes = new ArrayList<>();
    UsageChanges changes = new UsageChanges();
    for (int i = 0; i < applied.length; i++) {
      applied[i] = isCurrent(ops.get(i), batches.get(i));
      if (applied[i]) {
        winners.add(ops.get(i));
        writes.addAll(batches.get(i));
      }
      if (applied[i] && world.scenario.hasOwners()) {
        changes.addBatch(batches.get(i), mutation -> owners.metadata(current(mutation.id())));
      }
    }
    commitWithinQuotas(
        changes,
        () -> {
          journal.append(
              entries -> writes.forEach(write -> entries.addMutation(write, stored(write.id()))));
          winners.forEach(this::set);
        });
    return applied;
  }

  private StoredWitness stored(long id) {
    Version current = current(id);
    return new StoredWitness(
        current.witness().bytes(),
        current.number(),
        new Metadata(owners.of(id), current.payload().length));
  }

  private void commitWithinQuotas(UsageChanges changes, Runnable write) {
    if (world.scenario.hasOwners()) {
      owners.commit(changes, write);
    } else {
      write.run();
    }
  }

  private boolean isCurrent(Op op, List<Mutation> batch) {
    for (Mutation mutation : batch) {
      Version current = current(mutation.id());
      if (current == null
          || !current.hasWitness(mutation.expected().witness())
          || !Objects.equals(owners.metadata(current), mutation.expected().metadata())
          || (world.scenario.hasFeed && current.number() != mutation.expected().version())) {
        op.racesLost++;
        world.note(Milestone.COMPARE_AND_SET_LOST);
        return false;
      }
    }
    return true;
  }

  private void set(Op op) {
    commit(op, item -> append(item, op));
    feeds.forEach(feed -> feed.offer(op));
  }

  private Version append(Item item, Op writer) {
    Version replaced = current(item.id());
    world.check(
        writer.connection == null || item.witness().continues(replaced.witness()),
        Rule.ONE_WINNER_PER_WITNESS,
        writer);
    Version next =
        new Version(item.id(), replaced.number() + 1, item.witness(), item.payload(), writer);
    history(item.id()).add(next);
    return next;
  }

  private void commit(Op op, Function<Item, Version> write) {
    op.written = op.items.stream().map(write).toList();
    world.trace(op, "commits", op.written);
    owners.written(op);
    if (op.connection == null) {
      return;
    }
    op.server().ledger.stored(op);
    if (!op.connection.isOpen()) {
      world.note(Milestone.COMMITTED_FOR_A_CLOSED_CONNECTION);
    }
  }
}
