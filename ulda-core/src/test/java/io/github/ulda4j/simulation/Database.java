package io.github.ulda4j.simulation;

import io.github.ulda4j.storage.Mutation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** The store that all servers share. It forgets nothing, so it is also the model's history. */
final class Database {
  private final World world;
  private final List<List<Version>> histories = new ArrayList<>();
  private final List<Feed> feeds = new ArrayList<>();

  Database(World world) {
    this.world = world;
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

  void create(Op op) {
    commit(op, item -> insert(item.witness(), item.payload(), op));
  }

  /** Compares as a real database would, by what the server says that it expects, and then sets. */
  boolean compareAndSet(Op op, List<Mutation> batch) {
    for (Mutation mutation : batch) {
      Version current = current(mutation.id());
      if (current == null
          || !current.hasWitness(mutation.expected().witness())
          || (world.scenario.hasFeed && current.number() != mutation.expected().version())) {
        op.racesLost++;
        world.note(Milestone.COMPARE_AND_SET_LOST);
        return false;
      }
    }
    commit(op, item -> append(item, op));
    feeds.forEach(feed -> feed.offer(op));
    return true;
  }

  private Version append(Item item, Op writer) {
    Version replaced = current(item.id());
    world.check(item.witness().continues(replaced.witness()), Rule.ONE_WINNER_PER_WITNESS, writer);
    Version next =
        new Version(item.id(), replaced.number() + 1, item.witness(), item.payload(), writer);
    history(item.id()).add(next);
    return next;
  }

  private void commit(Op op, Function<Item, Version> write) {
    op.written = op.items.stream().map(write).toList();
    world.trace(op, "commits", op.written);
    op.server().ledger.stored(op);
    if (!op.connection.isOpen()) {
      world.note(Milestone.COMMITTED_FOR_A_CLOSED_CONNECTION);
    }
  }
}
