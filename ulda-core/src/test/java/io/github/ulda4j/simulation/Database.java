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
  final Lifetimes lifetimes;
  final OpenMemoryJournal journal = new OpenMemoryJournal();

  private final World world;
  private final List<List<Version>> histories = new ArrayList<>();
  private final List<Feed> feeds = new ArrayList<>();

  Database(World world) {
    this.world = world;
    owners = new Owners(world, this);
    lifetimes = new Lifetimes(world, this);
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

  /** Returns null for a record that has expired, too. */
  Version live(long id) {
    return lifetimes.hasExpired(id) ? null : current(id);
  }

  /** Returns what the adapter tells of a stored record. */
  StoredWitness lookUp(long id) {
    Version current = current(id);
    return new StoredWitness(
        current.witness().bytes(), storedNumber(current), owners.metadata(current));
  }

  List<Feed> feeds() {
    return feeds;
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
                          NewResource row = rows.next();
                          owners.setOwner(first.id(), row.owner());
                          lifetimes.store(first.id(), row.lifetime());
                          return first;
                        })));
    long[] ids = ops.stream().flatMap(op -> op.written.stream()).mapToLong(Version::id).toArray();
    journal.append(entries -> entries.addCreates(ids, batch));
  }

  long[] assign(long[] ids, String owner) {
    long[] changed =
        Arrays.stream(ids).filter(id -> live(id) != null && !owner.equals(owners.of(id))).toArray();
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
          writes.forEach(this::applyLifetime);
          winners.forEach(this::set);
        });
    return applied;
  }

  private void applyLifetime(Mutation write) {
    if (write instanceof Mutation.Update update) {
      lifetimes.store(update.id(), update.lifetime());
    } else if (write.expectsExpired()) {
      lifetimes.checkSwept(write.id());
    }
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
          || lifetimes.hasExpired(mutation.id()) != mutation.expectsExpired()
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
    lifetimes.written(op);
    op.server().ledger.stored(op);
    if (!op.connection.isOpen()) {
      world.note(Milestone.COMMITTED_FOR_A_CLOSED_CONNECTION);
    }
  }
}
