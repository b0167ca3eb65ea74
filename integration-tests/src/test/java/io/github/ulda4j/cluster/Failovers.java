package io.github.ulda4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.postgres.TestClusterPair;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;

/** The faults in which the replica takes over. Replication stays as the last of them set it. */
final class Failovers {
  static final String OWNER = "bystander";

  private Failovers() {}

  static void synchronous(Workload load, Server server) {
    requireReplica(load, server).failOver();
  }

  /** The checker then finds any client that saw, or was refused because of, a lost commit. */
  static void afterCancel(Workload load, Server server) {
    TestClusterPair postgres = requireReplica(load, server);
    Cluster cluster = load.run.cluster;
    long refusedBefore = refusals(cluster);
    postgres.replica().crash();
    cluster.awaitThat("a commit waits for the replica", () -> postgres.waiting() > 0);
    cluster.awaitThat(
        "writes are refused",
        () -> {
          postgres.cancelWaits();
          return refusals(cluster) > refusedBefore + 20;
        });
    postgres.failOver();
  }

  /**
   * No history can be checked across a lost commit, so the load pauses, and the commit goes to a
   * record of its own.
   */
  static void lossy(Workload load, Server writersServer, Server watchersServer) {
    Cluster cluster = load.run.cluster;
    cluster.postgres.setSynchronous(false);
    cluster.servers.forEach(load::awaitProgress);
    load.whilePaused(
        () -> {
          try (UldaClient writer = connect(writersServer);
              UldaClient watcher = connect(watchersServer)) {
            OwnedRecord record = writer.create(OwnedRecord.random());
            watcher.read(record.id());
            cluster.postgres.awaitReplica();
            cluster.postgres.replica().crash();
            writer.update(record.candidate(1, Version.MARKER));
            cluster.awaitThat(
                "the watcher is told",
                () -> !watcher.takeChanges().isEmpty() || !watcher.isConnected());

            cluster.postgres.failOver();

            String row = "ulda_resources WHERE id = " + record.id();
            assertThat(cluster.database.count(row + " AND version = 0")).isOne();
            watcher.awaitDisconnect();
            cluster.database.execute(
                "DELETE FROM " + row + "; DELETE FROM ulda_usage WHERE owner = '" + OWNER + "'");
          }
        });
  }

  private static TestClusterPair requireReplica(Workload load, Server server) {
    load.run.cluster.postgres.setSynchronous(true);
    load.awaitProgress(server);
    load.run.cluster.postgres.awaitReplica();
    return load.run.cluster.postgres;
  }

  private static long refusals(Cluster cluster) {
    return cluster.servers.stream().mapToLong(server -> server.writes(Outcome.UNAVAILABLE)).sum();
  }

  private static UldaClient connect(Server server) {
    return Login.as(OWNER, server.url().orElseThrow()).connect();
  }
}
