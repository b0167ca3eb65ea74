package io.github.ulda4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One test's use of a cluster: it begins with no records, and ends with the history's check. */
final class Run implements AutoCloseable {
  final Cluster cluster;
  final History history = new History();
  private final Set<Client> clients = ConcurrentHashMap.newKeySet();

  /** What the check went through. */
  record Totals(
      long acknowledged,
      long refused,
      long overQuota,
      long unavailable,
      long unanswered,
      long unansweredButApplied,
      long reads,
      long notifications,
      long fragmented,
      long connections) {}

  Run(Cluster cluster) {
    this.cluster = cluster;
    cluster.heal();
    cluster.database.execute("DELETE FROM ulda_resources; CALL ulda_recount()");
    Quotas.watch(cluster.database);
  }

  Client connect(int server) {
    return tryConnect(cluster.server(server), Transport.WEBSOCKET).orElseThrow();
  }

  Optional<Client> tryConnect(Server server, Transport transport) {
    try {
      Optional<Client> client =
          server.url().map(url -> new Client(history, server, url, transport));
      client.ifPresent(clients::add);
      return client;
    } catch (ConnectionRefusedException stopping) {
      return Optional.empty();
    }
  }

  void disconnect(Client client) {
    clients.remove(client);
    client.close();
  }

  List<Client> clientsOf(Server server) {
    return clients.stream().filter(client -> client.server == server).toList();
  }

  /** Lets everything come to rest, and fails if the servers broke any promise along the way. */
  Totals verify() {
    cluster.heal();
    cluster.awaitThat("a last write is acknowledged", this::overwriteEverything);
    long quietSince = history.now();
    clients.forEach(client -> client.catchUp(quietSince));
    Quotas.check(cluster.database);
    Ledger ledger = Checker.check(history, cluster.stored());
    close();
    for (Server server : cluster.servers) {
      await()
          .pollDelay(Duration.ZERO)
          .atMost(Cluster.PATIENCE)
          .untilAsserted(
              () -> assertThat(server.budgets()).isNotEmpty().allMatch(l -> l.endsWith(" 0.0")));
      server.checkLog();
    }
    return totals(ledger);
  }

  @Override
  public void close() {
    clients.forEach(this::disconnect);
  }

  /** After this no unanswered write can still apply, and each watcher has a commit to hear of. */
  private boolean overwriteEverything() {
    Client client = connect(0);
    try {
      List<Long> ids = history.liveIds();
      if (overwrite(client, ids.stream().map(history::newest).toList())) {
        return true;
      }
      // Going by what is stored lets the run end, and the checker speak, even if a write was lost.
      List<Version> stored = ids.stream().flatMap(id -> client.readLarge(id).stream()).toList();
      return stored.size() == history.liveIds().size() && overwrite(client, stored);
    } finally {
      disconnect(client);
    }
  }

  private boolean overwrite(Client client, List<Version> versions) {
    long write = history.nextWrite();
    List<Version> draft = versions.stream().map(v -> v.next(write, Version.SMALL)).toList();
    return draft.isEmpty() || client.write(draft, true).outcome() == Outcome.OK;
  }

  private Totals totals(Ledger ledger) {
    List<Event.Write> writes = history.all(Event.Write.class).toList();
    List<Event.Write> unanswered =
        writes.stream().filter(write -> write.outcome() == Outcome.UNANSWERED).toList();
    return new Totals(
        writes.stream().filter(write -> write.outcome() == Outcome.OK).count(),
        writes.stream().filter(write -> write.outcome().isRefusal()).count(),
        writes.stream().filter(write -> write.outcome() == Outcome.OVER_QUOTA).count(),
        writes.stream().filter(write -> write.outcome() == Outcome.UNAVAILABLE).count(),
        unanswered.size(),
        unanswered.stream().filter(ledger::wasApplied).count(),
        history.all(Event.Read.class).count(),
        history.all(Event.Changed.class).count(),
        history.all(Event.Changed.class).filter(Event.Changed::fragmented).count(),
        history.transcripts().size());
  }
}
