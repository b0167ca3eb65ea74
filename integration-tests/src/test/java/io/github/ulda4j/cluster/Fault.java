package io.github.ulda4j.cluster;

import io.github.ulda4j.cluster.Event.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What can go wrong. A fault strikes a server that is at work, and does not wait for it to recover,
 * so the next one may find the others still starting or reconnecting.
 */
enum Fault {
  /** SIGKILL, and a new process. */
  KILL(4),
  /** SIGTERM, and a new process. */
  TERMINATE(2),
  /** Every PostgreSQL process ends at once, and the next start recovers from the WAL. */
  DATABASE_CRASH(3),
  /** PostgreSQL stops in good order and starts again. */
  DATABASE_RESTART(1),
  /** The primary dies, and its synchronous replica takes over. */
  FAILOVER(2),
  /** The same, after the replica was away and the commits that waited for it were revealed. */
  FAILOVER_AFTER_CANCEL(1),
  /** An asynchronous replica takes over, and lacks a commit that a watcher has seen. */
  LOSSY_FAILOVER(2),
  /** The server's connections to the database are closed. */
  DATABASE_CUT(3),
  /** The server cannot reach the database while the others go on writing. */
  PARTITION(2),
  /** The server's connections to the database go silent, which only its timeouts reveal. */
  SILENT_LINK(1),
  /** A write reaches the database, and the reply is lost. */
  SWALLOWED_COMMIT(3),
  /** A write reaches the database after its server has given up on it. */
  LATE_COMMIT(2),
  /** Some live server loses its lease, as it would if the database's clock jumped. */
  EXPULSION(2),
  /** The server's connections to its clients are closed. */
  CLIENT_CUT(1),
  /** A write reaches the server, and the reply is lost. */
  SWALLOWED_ACK(1);

  private final int weight;

  Fault(int weight) {
    this.weight = weight;
  }

  /** Returns that many faults, each kind in proportion to its weight. */
  static List<Fault> mix(int count) {
    List<Fault> faults = new ArrayList<>();
    while (faults.size() < count) {
      for (Fault fault : values()) {
        faults.addAll(Collections.nCopies(fault.weight, fault));
      }
    }
    return faults.subList(0, count);
  }

  /** Lets the faults strike in the order, and at the servers, that the seed chooses. */
  static Map<Fault, Integer> inflict(List<Fault> faults, Workload load, long seed) {
    Random random = new Random(seed);
    List<Fault> order = new ArrayList<>(faults);
    Collections.shuffle(order, random);
    Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
    for (Fault fault : order) {
      int victim = random.nextInt(load.run.cluster.servers.size());
      load.awaitProgress(load.run.cluster.server(victim));
      fault.strike(load, victim);
      counts.merge(fault, 1, Integer::sum);
    }
    return counts;
  }

  private void strike(Workload load, int victim) {
    Cluster cluster = load.run.cluster;
    Server server = cluster.server(victim);
    switch (this) {
      case KILL -> {
        server.kill();
        server.start();
      }
      case TERMINATE -> {
        server.terminate();
        server.start();
      }
      case DATABASE_CRASH -> {
        cluster.postgres.primary().crash();
        cluster.postgres.primary().restart();
      }
      case DATABASE_RESTART -> cluster.postgres.primary().restart();
      case FAILOVER -> Failovers.synchronous(load, server);
      case FAILOVER_AFTER_CANCEL -> Failovers.afterCancel(load, server);
      case LOSSY_FAILOVER -> Failovers.lossy(load, server, cluster.server(victim + 1));
      case DATABASE_CUT -> server.link().cut();
      case PARTITION -> {
        server.link().refuse();
        load.awaitProgress(cluster.server(victim + 1));
        server.link().heal();
      }
      case SILENT_LINK -> server.link().freeze();
      case SWALLOWED_COMMIT ->
          load.awaitWrites(
              server, Outcome.UNANSWERED, 1, () -> server.link().swallowReplyTo(Version.MARKER));
      case LATE_COMMIT -> {
        List<Runnable> held = new ArrayList<>();
        load.awaitWrites(
            server,
            Outcome.UNANSWERED,
            1,
            () -> held.add(server.link().delayRequestWith(Version.MARKER)));
        held.forEach(Runnable::run);
      }
      case EXPULSION ->
          cluster.database.execute(
              "DELETE FROM ulda_members"
                  + " WHERE id = (SELECT id FROM ulda_members ORDER BY expires_at DESC LIMIT 1)");
      case CLIENT_CUT -> load.run.clientsOf(server).forEach(Client::cut);
      case SWALLOWED_ACK ->
          load.awaitWrites(
              server,
              Outcome.UNANSWERED,
              1,
              () -> load.run.clientsOf(server).forEach(Client::loseNextAck));
    }
  }
}
