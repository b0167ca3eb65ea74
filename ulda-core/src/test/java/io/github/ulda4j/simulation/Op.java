package io.github.ulda4j.simulation;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.storage.Mutation;
import java.time.Instant;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One command, and all that the model has learned about it. */
final class Op {
  final Command command;

  /** What it writes. A staged write belongs to its commit. */
  final List<Item> items;

  /** The records whose turn it needs. */
  final long[] ids;

  /** Codes that a fault or the state of its connection has made a fair answer. */
  final Set<ErrorCode> excuses = EnumSet.noneOf(ErrorCode.class);

  Consumer<Reply> onReply = reply -> {};
  Connection connection;
  int number;
  Instant arrivedAt;

  /** The only fair answer, if there is just one. */
  ErrorCode mustGet;

  /** The number of each record's latest version when the command arrived. */
  int[] versionsAtArrival;

  /** Whether its own connection was still waiting for a large read of one of its records. */
  boolean followsLargeRead;

  boolean hadTurn;
  int racesLost;

  /** Whether storage failed in a way that leaves nothing to tell the client. */
  boolean unanswerable;

  /** Null until it is committed. */
  List<Version> written;

  /** Null until it is answered. */
  Reply reply;

  Op(Command command) {
    this(command, List.of());
  }

  Op(Command command, List<Item> items) {
    this.command = command;
    this.items = items;
    if (command instanceof Command.Read read) {
      ids = read.ids();
    } else if (command instanceof Command.ReadFragment read) {
      ids = new long[] {read.id()};
    } else {
      ids = items.stream().mapToLong(Item::id).filter(id -> id != Entry.NEW).toArray();
    }
  }

  /**
   * An administrator's assignment, as a feed carries it. It has no connection and writes nothing.
   */
  static Op assignment(long[] ids) {
    return new Op(new Command.Read(ids));
  }

  /** An administrator's deletion, which has no connection and needs no witness. */
  static Op erasure(List<Mutation> batch) {
    List<Item> items =
        batch.stream().map(row -> new Item(row.id(), Witness.MALFORMED, null)).toList();
    return new Op(
        new Command.Write(Action.DELETE, items.stream().map(Item::entry).toList()), items);
  }

  /** Marks a command that is wrong whatever the state of the server. */
  Op invalid() {
    mustGet = ErrorCode.INVALID_REQUEST;
    return this;
  }

  Op then(Consumer<Reply> onReply) {
    this.onReply = onReply;
    return this;
  }

  Server server() {
    return connection == null ? null : connection.server;
  }

  /** The records that the server may look up for it. With a quota, an upload's steps have some. */
  long[] namedIds() {
    if (!server().world.scenario.hasQuota()) {
      return ids;
    } else if (command instanceof Command.Append append) {
      return append.entries().stream().mapToLong(Entry::id).filter(id -> id != Entry.NEW).toArray();
    }
    return command instanceof Command.Part part
            && part.offset() == 0
            && part.piece().id() != Entry.NEW
        ? new long[] {part.piece().id()}
        : ids;
  }

  boolean isUploadStep() {
    return command instanceof Command.Begin
        || command instanceof Command.Append
        || command instanceof Command.Part;
  }

  boolean isWrite() {
    return !items.isEmpty();
  }

  boolean isCreate() {
    return isWrite() && ids.length == 0;
  }

  boolean isFragment() {
    return command instanceof Command.ReadFragment;
  }

  /** Whether it may join its records' queues late, again or never, for having to wait elsewhere. */
  boolean mayWaitAside() {
    return isFragment()
        || followsLargeRead
        || (command instanceof Command.Commit && server().world.scenario.hasDisk);
  }

  boolean isLaterFragment() {
    return isFragment() && !isFirstFragment();
  }

  boolean isFirstFragment() {
    return command instanceof Command.ReadFragment read && read.offset() == 0;
  }

  /** Whether an answer is still to come. */
  boolean isAwaited() {
    return reply == null && connection.isOpen();
  }

  boolean touchesAny(long[] others) {
    return overlap(ids, others);
  }

  boolean namesAny(long[] others) {
    return overlap(namedIds(), others);
  }

  private static boolean overlap(long[] ids, long[] others) {
    for (long id : ids) {
      for (long other : others) {
        if (id == other) {
          return true;
        }
      }
    }
    return false;
  }

  @Override
  public String toString() {
    String kind = command.getClass().getSimpleName();
    return "op" + number + " " + kind + (isWrite() ? items : Arrays.toString(ids));
  }
}
