package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.ServerProcess.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Clients fill every budget that they can keep full, and then the largest record is committed
 * beside large updates. {@code -Dbudgets.heap=1024} gives the server that many MiB.
 */
class FullBudgetsIT {
  private static final int MIB = 1 << 20;
  private static final int HEAP_MIB = Integer.getInteger("budgets.heap", 256);
  private static final int LARGEST_RECORD = HEAP_MIB * (MIB / 10);

  @Test
  void aServerWhoseStorageInMemoryIsFullTooGoesOn() throws IOException {
    try (ServerProcess server = start(ServerProcess.with("--memory"));
        FullServer full = new FullServer(server, Long.MAX_VALUE)) {
      assertThat(full.commitLargestRecord())
          .succeedsWithin(PATIENCE)
          .isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
      full.sendUpdates();

      full.assertThatItGoesOn();
    }
  }

  @Test
  void aServerWhoseDatabaseKeepsCommandsWaitingGoesOn() throws IOException, SQLException {
    try (TestDatabase database = TestDatabase.create();
        ServerProcess server =
            start(ServerProcess.with("--database", database.url(), "--database-timeout", "1m"));
        FullServer full = new FullServer(server, HEAP_MIB * 600L);
        Connection outsider = database.dataSource().getConnection();
        Statement sql = outsider.createStatement()) {
      sql.execute("BEGIN; LOCK TABLE ulda_resources IN EXCLUSIVE MODE");
      CompletableFuture<Reply> commit = full.commitLargestRecord();
      full.crowd.awaitEmptySpool();
      full.sendUpdates();
      full.crowd.awaitNearlyFull(Limit.INGRESS_BYTES, Limit.CONNECTIONS, Limit.SUBSCRIPTIONS);
      full.assertThatTheCollectorHasRoom("while the commands wait");
      sql.execute("COMMIT");

      assertThat(commit).succeedsWithin(PATIENCE).isEqualTo(Reply.OK);
      full.large.advance(new byte[LARGEST_RECORD]);
      full.assertThatItGoesOn();
    }
  }

  /**
   * The one limit that is set bounds disk. The spool is full with one upload, so that reads turn to
   * the heap without 16 GiB being written first.
   */
  private static ServerProcess start(ServerProcess.Launcher launcher) {
    return launcher
        .environment("ULDA_MAX_SPOOL_BYTES", Integer.toString(LARGEST_RECORD))
        .heap(HEAP_MIB + "m")
        .jvm("-XX:-UseSerialGC", "-XX:+UseG1GC")
        .start();
  }

  /** A server that a crowd has filled, with the clients who must not notice. */
  private static final class FullServer implements AutoCloseable {
    final Crowd crowd;
    final OwnedRecord large;
    private final ServerProcess server;
    private final SteadyClient steady;
    private final UldaClient owner;
    private final OwnedRecord small;
    private final String upload;
    private final List<UldaClient> writers;
    private List<CompletableFuture<Reply>> updates = List.of();

    FullServer(ServerProcess server, long records) throws IOException {
      this.server = server;
      crowd = new Crowd(server);
      steady = new SteadyClient(server);
      owner = crowd.connect();
      small = owner.create(OwnedRecord.random());
      large = owner.create(OwnedRecord.random());
      upload = owner.stage(Action.UPDATE, List.of(large.candidate(1, new byte[LARGEST_RECORD])));
      writers = crowd.connectWriters();

      crowd.storeTinyRecords(records);
      // No client gives anything back, but the server may take room from the earlier budgets.
      crowd.fillSubscriptions();
      crowd.fillPins();
      crowd.fillStaging();
      crowd.awaitNearlyFull(Limit.SPOOL_BYTES, Limit.PINNED_BYTES, Limit.STAGING_BYTES);
      crowd.fillOutput();
      crowd.awaitNearlyFull(Limit.OUTBOUND_BYTES);
      crowd.fillAssembly();
      crowd.awaitNearlyFull(Limit.ASSEMBLY_BYTES);
      crowd.fillConnections();
      crowd.awaitNearlyFull(Limit.CONNECTIONS, Limit.SUBSCRIPTIONS);
      owner.update(small.advance());
      assertThatTheCollectorHasRoom("when the crowd has come");
    }

    CompletableFuture<Reply> commitLargestRecord() {
      return owner.send(Command.commit(upload));
    }

    void sendUpdates() {
      updates = crowd.queueBehind(large.id(), writers);
    }

    void assertThatTheCollectorHasRoom(String when) throws IOException {
      long live = server.liveHeap() / MIB;
      double memory = server.metric("ulda_budget_limit{budget=\"heap_bytes\"") / MIB;
      System.out.printf(
          "%d of %d MiB are live %s; the server has %.0f%n", live, HEAP_MIB, when, memory);
      assertThat(live).isBetween(HEAP_MIB / 2L, HEAP_MIB * 13 / 16L);
    }

    void assertThatItGoesOn() {
      assertThat(updates)
          .allSatisfy(
              update ->
                  assertThat(update)
                      .succeedsWithin(PATIENCE)
                      .isEqualTo(Reply.refused(ErrorCode.INVALID_WITNESS)));
      try (UldaClient newcomer = server.connect()) {
        assertThat(newcomer.read(small.id())).containsExactly(small.current());
        assertThat(newcomer.readLarge(large.id())).isEqualTo(large.current());
        newcomer.update(small.advance());
      }
      steady.awaitRound();
      assertThat(server.log()).doesNotContain("OutOfMemory", "ERROR");
    }

    @Override
    public void close() throws IOException {
      try (crowd) {
        steady.close();
      }
    }
  }
}
