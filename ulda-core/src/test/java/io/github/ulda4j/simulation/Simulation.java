package io.github.ulda4j.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One run of the real core on one thread, in which everything follows from a seed.
 *
 * <p>The seed picks a {@link Scenario}. {@link Client}s send its commands over {@link Connection}s
 * to {@link Server}s that share a {@link Database}, while {@link Fault}s strike. Every storage call
 * and message is held against the {@link Rule}s as it happens. When all is quiet, and again when
 * the servers have stopped, what they still hold is checked too.
 */
final class Simulation {
  private final World world;
  private final Database database;
  private final List<Server> serving = new ArrayList<>();
  private final List<Server> everStarted = new ArrayList<>();

  private Simulation(World world) {
    this.world = world;
    this.database = new Database(world);
  }

  /** Returns what happened, or throws if a rule was broken. The trace may be null. */
  static Coverage run(long seed, Consumer<String> trace) {
    World world = new World(seed, trace);
    new Simulation(world).run();
    return world.coverage;
  }

  private void run() {
    Catalog catalog = new Catalog(world, database);
    Replay replay = new Replay(world, database);
    while (serving.size() < world.scenario.servers) {
      serving.add(start());
      int place = serving.size() - 1;
      world.within(30, () -> disturb(place));
    }
    List<Client> clients =
        Stream.generate(() -> new Client(world, catalog, () -> world.dice.pick(serving)))
            .limit(world.scenario.clients)
            .toList();
    clients.forEach(Client::wake);
    Administrator administrator = new Administrator(world, catalog);
    for (int i = 0; i < world.scenario.visits; i++) {
      world.within(40, () -> administrator.visit(world.dice.pick(serving)));
    }
    world.settle();

    serving.forEach(Server::checkIdle);
    database.lifetimes.checkAllSwept();
    world.check(clients.stream().allMatch(Client::isDone), Rule.NOBODY_IS_LEFT_WAITING, "a client");

    serving.forEach(server -> world.soon(() -> server.stop(() -> {})));
    world.settle();
    everStarted.forEach(server -> world.check(server.isGone(), Rule.SHUTDOWN_COMPLETES, server));
    everStarted.forEach(Server::checkFilesClosed);
    world.check(!world.hasEvents(), Rule.SHUTDOWN_COMPLETES, "a timer");
    replay.checkAtEnd();
  }

  private Server start() {
    Server server = new Server(world, database);
    everStarted.add(server);
    return server;
  }

  /** Perhaps replaces a server. The next one starts only then, because some storage has no feed. */
  private void disturb(int place) {
    Server server = serving.get(place);
    Runnable replace = () -> serving.set(place, start());
    if (world.strikes(Fault.SERVER_CRASHES)) {
      server.crash();
      world.soon(replace);
    } else if (world.strikes(Fault.SERVER_STOPS)) {
      server.stop(replace);
    } else if (world.strikes(Fault.SERVER_IS_FORCED_TO_STOP)) {
      server.stop(replace);
      world.soon(server::stopNow);
    }
  }
}
