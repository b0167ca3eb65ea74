package io.github.ulda4j.simulation;

import io.github.ulda4j.CloseReason;
import java.util.List;
import java.util.function.Supplier;

/** Sends its commands to any server, some at a time, honouring pauses and reconnecting. */
final class Client {
  private final World world;
  private final Supplier<Server> anyServer;
  private final Workload workload;
  private final int window;
  private int commandsLeft;
  private Connection connection;
  private boolean awake;

  Client(World world, Catalog catalog, Supplier<Server> anyServer) {
    this.world = world;
    this.anyServer = anyServer;
    workload = new Workload(world, catalog);
    window = world.dice.pick(List.of(1, 1, 3, 12));
    commandsLeft = world.dice.between(1, world.scenario.commandsPerClient);
  }

  /** A client that is done stays connected, and goes on watching. */
  boolean isDone() {
    return commandsLeft == 0 && !workload.isInTransfer();
  }

  void wake() {
    if (!awake && !isDone()) {
      awake = true;
      world.soon(this::act);
    }
  }

  private void act() {
    awake = false;
    if (isDone()) {
      return;
    }
    if (connection == null || connection.isGone()) {
      connect();
    } else if (world.strikes(Fault.CLIENT_DISCONNECTS)
        || (connection.view.hasEnded() && world.dice.oneIn(4))) {
      connection.close(CloseReason.CLIENT_CLOSED);
    } else if (!connection.isPaused() && connection.unanswered() < window) {
      awake = true;
      if (world.strikes(Fault.CLIENT_STALLS_MID_PACKET)) {
        connection.receiveSlowly(world.dice.between(1, 2000), this::send);
      } else {
        send();
      }
    }
  }

  private void connect() {
    Server server = anyServer.get();
    connection = server.isGone() ? null : Connection.open(server, this::wake);
    if (connection == null) {
      // Each failure costs a command, so that a client that never gets in still ends.
      if (workload.isInTransfer()) {
        workload.nextStep();
      } else {
        commandsLeft--;
      }
      awake = true;
      world.within(10, this::rest);
    } else {
      wake();
    }
  }

  /** A packet that was whole just before its connection closed still reaches the router. */
  private void send() {
    if (!connection.server.isGone()) {
      if (workload.isInTransfer() && (commandsLeft == 0 || !world.dice.oneIn(4))) {
        connection.submit(workload.nextStep());
      } else {
        commandsLeft--;
        connection.submit(workload.next(connection));
      }
    }
    rest();
  }

  private void rest() {
    awake = false;
    wake();
  }
}
