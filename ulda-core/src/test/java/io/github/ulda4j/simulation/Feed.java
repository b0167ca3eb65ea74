package io.github.ulda4j.simulation;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.storage.ChangeFeed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A change feed that takes every liberty its contract allows. Like PostgreSQL's, it polls an inbox,
 * asks which records matter, reports a slice of commits, and only then removes them.
 */
final class Feed implements ChangeFeed {
  private final Server server;
  private final World world;
  private final Listener listener;
  private final List<Op> inbox = new ArrayList<>();
  private boolean polling;
  private boolean closed;

  Feed(Server server, Listener listener) {
    this.server = server;
    this.world = server.world;
    this.listener = listener;
  }

  /** Takes note of a commit by any server. */
  void offer(Op commit) {
    boolean known = commit.server() == server && !commit.unanswerable;
    if (!closed && (!known || world.strikes(Fault.FEED_ECHOES_OWN_COMMIT))) {
      inbox.add(commit);
      keepPolling();
    }
  }

  @Override
  public void catchUp() {
    server.threads.checkUnlocked();
    world.note(Milestone.COMMAND_WAITED_FOR_FEED);
  }

  @Override
  public void close() {
    closed = true;
  }

  void reportExpiry() {
    if (!closed) {
      listener.recordsExpired();
    }
  }

  private void keepPolling() {
    if (!polling && !inbox.isEmpty()) {
      polling = true;
      world.within(world.dice.oneIn(4) ? 20 : 2, () -> later(this::poll));
    }
  }

  private void poll() {
    if (world.strikes(Fault.FEED_LOSES_COMMITS)) {
      inbox.removeIf(commit -> world.dice.oneIn(2));
      server.causesToClose.add(CloseReason.MISSED_CHANGE);
      world.within(10, () -> later(this::reportLoss));
      return;
    }
    List<Op> slice = nextSlice();
    long[] ids = slice.stream().flatMapToLong(op -> Arrays.stream(op.ids)).distinct().toArray();
    Set<Long> watched = Arrays.stream(listener.watched(ids)).boxed().collect(Collectors.toSet());
    if (watched.size() < ids.length) {
      world.note(Milestone.FEED_LEFT_OUT_UNWATCHED);
    }
    later(() -> report(slice, 0, watched));
  }

  /** A commit may be overtaken, but not by one that shares a record with it. */
  private List<Op> nextSlice() {
    List<Op> slice = new ArrayList<>();
    List<Op> overtaken = new ArrayList<>();
    for (Op commit : inbox) {
      boolean waits =
          overtaken.stream().anyMatch(earlier -> earlier.touchesAny(commit.ids))
              || world.strikes(Fault.FEED_REORDERS);
      (waits ? overtaken : slice).add(commit);
    }
    return slice;
  }

  private void report(List<Op> slice, int index, Set<Long> watched) {
    if (index == slice.size()) {
      if (!world.strikes(Fault.FEED_REPEATS)) {
        inbox.removeAll(slice);
      }
      endPoll();
      return;
    }
    Op op = slice.get(index);
    if (op.isWrite()) {
      reportCommit(op.written.stream().filter(v -> watched.contains(v.id())).toList());
    } else {
      world.trace(server, "is told of the assignment of", Arrays.toString(op.ids));
      listener.reassigned(op.ids);
    }
    later(() -> report(slice, index + 1, watched));
  }

  private void reportCommit(List<Version> batch) {
    if (!batch.isEmpty()) {
      world.trace(server, "is fed", batch);
      listener.committed(batch.stream().map(Version::toChange).toList());
    }
  }

  private void reportLoss() {
    world.trace(server, "is told", "that its feed was lost");
    listener.lost();
    endPoll();
  }

  private void endPoll() {
    polling = false;
    keepPolling();
  }

  private void later(Runnable step) {
    world.soon(
        () -> {
          if (!closed) {
            step.run();
          }
        });
  }
}
