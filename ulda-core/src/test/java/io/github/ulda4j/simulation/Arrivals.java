package io.github.ulda4j.simulation;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The commands that reached one server, in order, and which of them a storage call is for. */
final class Arrivals {
  private final World world;
  private final List<Op> ops = new ArrayList<>();
  private final Set<Long> loaded = new HashSet<>();

  Arrivals(World world) {
    this.world = world;
  }

  void add(Op op) {
    op.followsLargeRead =
        anyMatch(
            other ->
                other.isFirstFragment()
                    && other.reply == null
                    && other.connection.equals(op.connection)
                    && other.touchesAny(op.ids));
    ops.add(op);
  }

  boolean anyMatch(Predicate<Op> test) {
    return ops.stream().anyMatch(test);
  }

  /** Lets the commands that wait on these records, or on new ones, be refused with that code. */
  void excuse(long[] ids, ErrorCode code) {
    for (Op op : ops) {
      if (ids[0] == Entry.NEW ? op.isCreate() : op.namesAny(ids)) {
        op.excuses.add(code);
      }
    }
  }

  void excuseAwaited(Predicate<Op> test, ErrorCode code) {
    ops.stream()
        .filter(op -> op.reply == null && test.test(op))
        .forEach(op -> op.excuses.add(code));
  }

  void noteLargePayloadLoaded(long id) {
    loaded.add(id);
  }

  /** Whether storage has handed over that record's payload since this was last asked. */
  boolean takeLargePayloadLoaded(long id) {
    return loaded.remove(id);
  }

  Op senderOf(byte[] witness) {
    return latest(op -> op.items.stream().anyMatch(item -> item.entry().witness() == witness));
  }

  /** Splits a call to create into its commands. */
  List<Op> creatorsOf(List<NewResource> batch) {
    List<Op> creators = new ArrayList<>();
    for (int at = 0; at < batch.size(); ) {
      Op op = senderOf(batch.get(at).witness());
      for (Item item : op.items) {
        world.check(
            at < batch.size() && carries(item, batch.get(at).witness(), batch.get(at).payload()),
            Rule.BATCHES_ARE_WHOLE,
            op);
        at++;
      }
      creators.add(op);
    }
    return creators;
  }

  Op authorOf(List<Mutation> batch) {
    return latest(
        op ->
            op.items.size() == batch.size()
                && IntStream.range(0, batch.size())
                    .allMatch(i -> asksFor(op.items.get(i), batch.get(i))));
  }

  private static boolean asksFor(Item item, Mutation mutation) {
    return item.id() == mutation.id()
        && (mutation instanceof Mutation.Update update
            ? carries(item, update.witness(), update.payload())
            : item.deletes());
  }

  private static boolean carries(Item item, byte[] witness, byte[] payload) {
    return item.entry().witness() == witness && Arrays.equals(item.payload(), payload);
  }

  private Op latest(Predicate<Op> test) {
    for (int i = ops.size() - 1; i >= 0; i--) {
      if (ops.get(i).isWrite() && test.test(ops.get(i))) {
        return ops.get(i);
      }
    }
    throw world.broken(Rule.BATCHES_ARE_WHOLE, "a write that no client sent", null);
  }

  /** Checks a write that the server has just handed to storage. */
  void checkMayWrite(Op op) {
    world.check(op.mustGet == null, Rule.BAD_COMMANDS_ARE_REFUSED, op);
    world.check(op.reply == null, Rule.REFUSALS_HAVE_NO_EFFECT, op);
    world.check(!op.unanswerable, Rule.UNKNOWN_OUTCOMES_ARE_FINAL, op);
    world.check(op.written == null, Rule.ONE_WINNER_PER_WITNESS, op);
    checkOrder(op, other -> other.number > op.number && other.hadTurn);
    checkHadTurn(op);
  }

  /** Checks a command that has shown that it holds, or held, its records' turn. */
  void checkHadTurn(Op op) {
    op.hadTurn = true;
    checkOrder(op, other -> other.number < op.number && other.isAwaited());
  }

  /** Checks a command that was accepted, and has just been answered. */
  void checkCreateOrder(Op op) {
    Predicate<Op> wasOvertaken =
        other ->
            other.isCreate()
                && other.connection.equals(op.connection)
                && other.number < op.number
                && other.reply == null;
    world.check(!op.isCreate() || !anyMatch(wasOvertaken), Rule.CREATES_KEEP_ARRIVAL_ORDER, op);
  }

  /**
   * Other connections may pass a command that waits aside. Its own may not, except that a later
   * fragment needs no turn, since it comes from a snapshot.
   */
  private static boolean mayPass(Op one, Op other) {
    Op earlier = one.number < other.number ? one : other;
    return one.isLaterFragment()
        || other.isLaterFragment()
        || (earlier.mayWaitAside() && !one.connection.equals(other.connection));
  }

  private void checkOrder(Op op, Predicate<Op> isOutOfOrder) {
    for (Op other : ops) {
      if (isOutOfOrder.test(other) && other.touchesAny(op.ids) && !mayPass(op, other)) {
        throw world.broken(Rule.RECORDS_KEEP_ARRIVAL_ORDER, op + " and " + other, null);
      }
    }
  }
}
