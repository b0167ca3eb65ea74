package io.github.ulda4j.simulation;

import io.github.ulda4j.Action;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.CommandParser;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Reply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Function;

/** Makes up one client's commands. */
final class Workload {
  private static final List<List<?>> MALFORMED_EVENTS =
      List.of(
          List.of("ulda:nothing", Map.of()),
          List.of("ulda:read"),
          List.of("ulda:read", List.of("1", "1")),
          List.of("ulda:update", List.of(Map.of("id", "1"))),
          List.of("ulda:transfer", Map.of("kind", "append", "token", "unknown")));

  private final World world;
  private final Dice dice;
  private final Catalog catalog;

  /** The remaining steps of transfers. They outlive a connection, as a confused client's would. */
  private final Queue<Op> steps = new ArrayDeque<>();

  /** The last witness sent for each record, which a pipelined write builds on. */
  private final Map<Long, Witness> inFlight = new HashMap<>();

  /** The kinds of command, each as often as this client likes it. */
  private final List<Function<Connection, Op>> habits = new ArrayList<>();

  Workload(World world, Catalog catalog) {
    this.world = world;
    this.dice = world.dice;
    this.catalog = catalog;
    like(dice.between(1, 6), connection -> new Op(new Command.Read(catalog.pick(batchSize()))));
    like(dice.between(0, 12), connection -> write(Action.UPDATE));
    like(dice.between(0, 2), connection -> write(Action.CREATE));
    like(dice.between(0, 1), this::delete);
    boolean big = world.scenario.largePayloads || world.scenario.wideWrites;
    like(dice.between(0, big ? 12 : 2), connection -> upload());
    like(
        world.scenario.manyDownloads ? 100 : dice.between(0, 2),
        connection -> fragment(catalog.pick(1)[0], 0));
    like(dice.between(0, 1), connection -> new Op(new Command.Hello()));
  }

  private void like(int weight, Function<Connection, Op> habit) {
    habits.addAll(Collections.nCopies(weight, habit));
  }

  boolean isInTransfer() {
    return !steps.isEmpty();
  }

  Op nextStep() {
    return steps.remove();
  }

  Op next(Connection connection) {
    if (connection.unanswered() == 0) {
      inFlight.clear();
    }
    if (world.strikes(Fault.CLIENT_CLOSES_SESSION)) {
      return new Op(new Command.CloseSession());
    }
    if (world.strikes(Fault.CLIENT_SENDS_MALFORMED_COMMAND)) {
      return malformed(dice.pick(MALFORMED_EVENTS));
    }
    return dice.pick(habits).apply(connection);
  }

  static Op malformed(List<?> event) {
    return new Op(CommandParser.parse(event, List.of(), ProtocolLimits.MAX_WITNESS)).invalid();
  }

  private Op write(Action action) {
    List<Item> items = items(action, batchSize(), false);
    return new Op(new Command.Write(action, items.stream().map(Item::entry).toList()), items)
        .then(this::shareCreated);
  }

  /** Storage sees no witness of a deletion, so the model could not tell equal ones apart. */
  private Op delete(Connection connection) {
    Op op = write(Action.DELETE);
    boolean ambiguous =
        connection.server.arrivals.anyMatch(
            other ->
                other.reply == null
                    && Arrays.equals(other.ids, op.ids)
                    && other.isWrite()
                    && other.items.stream().allMatch(Item::deletes));
    return ambiguous ? write(Action.UPDATE) : op;
  }

  private Op upload() {
    Action wanted = dice.pick(List.of(Action.CREATE, Action.UPDATE, Action.UPDATE, Action.DELETE));
    boolean wide = world.scenario.wideWrites && wanted != Action.CREATE;
    List<Item> items = items(wanted, wide ? ProtocolLimits.MAX_ENTRIES + 6 : batchSize(), true);
    boolean deletes = items.stream().anyMatch(Item::deletes);
    Action action = wanted == Action.DELETE && !deletes ? Action.UPDATE : wanted;
    return new Op(new Command.Begin(action, items.size()))
        .then(
            reply -> {
              if (reply instanceof Reply.Begun begun) {
                new UploadScript(world, begun.token(), items)
                    .steps()
                    .forEach(step -> steps.add(step.then(this::shareCreated)));
              }
            });
  }

  private Op fragment(long id, long offset) {
    return new Op(new Command.ReadFragment(id, offset))
        .then(
            reply -> {
              if (reply instanceof Reply.Fragment got) {
                int next = got.offset() + got.piece().payload().length;
                if (world.strikes(Fault.CLIENT_BOTCHES_TRANSFER)) {
                  steps.add(fragment(id, next + 1));
                } else if (next < got.total() && !dice.oneIn(3)) {
                  steps.add(fragment(id, next));
                }
              }
            });
  }

  private void shareCreated(Reply reply) {
    if (reply instanceof Reply.Created created) {
      catalog.add(created.ids());
    }
  }

  /** A staged delete starts with an update, which keeps it recognisable in storage. */
  private List<Item> items(Action action, int count, boolean staged) {
    List<Item> items = new ArrayList<>();
    if (action == Action.CREATE) {
      while (items.size() < count) {
        items.add(new Item(Entry.NEW, catalog.firstWitness(), catalog.payload(staged)));
      }
      return items;
    }
    long[] ids = catalog.pick(count);
    for (int i = 0; i < ids.length; i++) {
      boolean deletes =
          action == Action.DELETE && !(staged && i == 0) && (i == ids.length - 1 || dice.oneIn(4));
      items.add(new Item(ids[i], nextWitness(ids[i]), deletes ? null : catalog.payload(staged)));
    }
    return items;
  }

  private Witness nextWitness(long id) {
    Witness stored = catalog.storedWitness(id);
    if (world.strikes(Fault.CLIENT_SENDS_BAD_WITNESS)) {
      Witness foreign = new Witness((stored.chain() + 2) % Witness.CHAINS, stored.age()).plus(1);
      Witness tooFar = stored.plus(stored.longestStep() + 1);
      return dice.pick(List.of(Witness.MALFORMED, stored, foreign, tooFar));
    }
    Witness sent = inFlight.getOrDefault(id, stored);
    Witness base = sent.age() > stored.age() ? sent : stored;
    Witness next = base.plus(dice.between(1, base.longestStep()));
    inFlight.put(id, next);
    return next;
  }

  private int batchSize() {
    return dice.oneIn(2) ? 1 : dice.between(2, 3);
  }
}
