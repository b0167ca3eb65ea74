package io.github.ulda4j.testkit;

import static io.github.ulda4j.testkit.FeedRecorder.reportOf;
import static io.github.ulda4j.testkit.Rows.SMALL;
import static io.github.ulda4j.testkit.Rows.ids;
import static io.github.ulda4j.testkit.Rows.insert;
import static io.github.ulda4j.testkit.Rows.mixed;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static io.github.ulda4j.testkit.Rows.updates;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assumptions.abort;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/**
 * The half of {@link ChangeFeedContract} that is about servers: what each reads of the others'
 * writes, and how one joins or is cut off.
 */
@Timeout(120)
abstract class SharedStoreContract {
  private final Deque<Executable> closers = new ConcurrentLinkedDeque<>();

  /** An adapter with an open feed. Each is closed only once, as by a server. */
  static final class Server {
    final StorageAdapter storage;
    final ChangeFeed feed;
    final FeedRecorder heard = new FeedRecorder();
    private final AtomicBoolean feedIsOpen = new AtomicBoolean(true);
    private final AtomicBoolean storageIsOpen = new AtomicBoolean(true);

    private Server(StorageAdapter storage, Deque<Executable> closers) throws Exception {
      this.storage = storage;
      closers.addFirst(this::closeStorage);
      feed =
          storage.openFeed(heard).orElseThrow(() -> new AssertionError("the adapter has no feed"));
      closers.addFirst(this::closeFeed);
    }

    void closeFeed() {
      if (feedIsOpen.getAndSet(false)) {
        feed.close();
      }
    }

    private void closeStorage() {
      if (storageIsOpen.getAndSet(false)) {
        storage.close();
      }
    }

    /** Skips the test if the adapter has none. */
    OwnershipStorage ownership() {
      return storage.ownership().orElseGet(() -> abort("the adapter keeps no owners"));
    }
  }

  /**
   * Opens one more adapter, as another server would. All those of one test must share a store,
   * which need not be empty. The contract closes them.
   *
   * @return a new adapter
   * @throws Exception if it cannot be opened
   */
  protected abstract StorageAdapter openStorage() throws Exception;

  /**
   * Opens one more adapter on the same store, which the contract can cut off. Until this is
   * overridden, the tests of outages are skipped.
   *
   * @return a new adapter, with the means to cut it off
   * @throws Exception if it cannot be opened
   */
  protected Severable openSeverableStorage() throws Exception {
    return abort("override openSeverableStorage() to test outages");
  }

  /**
   * Says how long a commit or a loss may take to be reported.
   *
   * @return 30 seconds, unless overridden
   */
  protected Duration patience() {
    return Waits.PATIENCE;
  }

  @AfterEach
  final void closeServers() {
    assertAll(closers);
  }

  @Test
  void aWriteThatHasReturnedIsReadThroughEveryOtherAdapter() throws Exception {
    List<Server> servers = List.of(join(), join());

    Waits.together(
        4,
        thread -> {
          StorageAdapter writer = servers.get(thread % 2).storage;
          StorageAdapter reader = servers.get(1 - thread % 2).storage;
          for (int round = 0; round < 15; round++) {
            writeAndReadElsewhere(writer, reader, 1 + round % 3 * 8);
          }
          return thread;
        });
  }

  /** A cache may serve one kind of read and not the other, so each in turn comes first. */
  private static void writeAndReadElsewhere(StorageAdapter writer, StorageAdapter reader, int count)
      throws Exception {
    List<Resource> rows = insert(writer, count);
    Rows.assertStored(reader, rows);
    Rows.witnesses(reader, ids(rows));

    mustApply(writer, updates(writer, rows, SMALL));
    assertThat(Rows.witnesses(reader, ids(rows)))
        .extracting(StoredWitness::version)
        .as("versions read through another adapter after the first update")
        .containsOnly(1L);

    List<Mutation> batch = mixed(writer, rows);
    mustApply(writer, batch);
    Rows.assertApplied(reader, batch);
  }

  @Test
  void everyCommitAfterAJoinIsReportedWhileWritesGoOn() throws Exception {
    joinWhileWritesGoOn(1, 3);
  }

  /** A feed that begins within a commit must not wait for the part that came before it. */
  @Test
  void aServerThatJoinsDuringACommitOfSeveralRecordsHearsTheLaterOnes() throws Exception {
    joinWhileWritesGoOn(200, 8);
  }

  private void joinWhileWritesGoOn(int recordsPerCommit, int joins) throws Exception {
    Server writer = join();
    List<Resource> rows = insert(writer.storage, recordsPerCommit);
    Deque<List<Mutation>> committed = new ConcurrentLinkedDeque<>();
    AtomicBoolean joining = new AtomicBoolean(true);

    Waits.together(
        2,
        thread -> {
          if (thread == 0) {
            for (int round = 0; round < joins; round++) {
              joinAndHearWhatFollows(rows, committed);
            }
            joining.set(false);
          }
          while (joining.get() && !Thread.interrupted()) {
            committed.add(update(writer, rows, SMALL));
          }
          return thread;
        });
  }

  private void joinAndHearWhatFollows(List<Resource> rows, Deque<List<Mutation>> committed)
      throws Exception {
    Server newcomer = join();
    // A server that has joined reads records, and relies on the feed from their versions on.
    List<StoredWitness> stored = Rows.witnesses(newcomer.storage, ids(rows));
    long read = stored.get(0).version();
    assertThat(stored)
        .extracting(StoredWitness::version)
        .as("versions of records that are only written together")
        .containsOnly(read);
    assertThat(Waits.until(Waits.PATIENCE, () -> committed.size() > read + 3))
        .as("the writer goes on")
        .isTrue();
    List<List<Mutation>> later = committed.stream().skip(read).limit(3).toList();

    assertThat(newcomer.heard.await(patience(), flatten(later))).containsSequence(reportsOf(later));
    newcomer.closeFeed();
    newcomer.closeStorage();
  }

  @Test
  void aFeedThatIsCutOffKeepsReportingALoss() throws Exception {
    Server writer = join();
    Severable link = openSeverableStorage();
    Server cutOff = joinBeforeAnOutage(link);
    List<Resource> rows = insert(writer.storage, 1);

    link.sever();
    try {
      // Clients come back after a loss, and must not be left to watch in vain.
      for (int round = 0; round < 2; round++) {
        update(writer, rows, SMALL);
        cutOff.heard.awaitLossAfter(patience(), cutOff.heard.losses());
      }
      link.forgetMissed();
    } finally {
      link.restore();
    }
  }

  @Test
  void aGapEndsInALossAndThenCommitsAreReportedAgain() throws Exception {
    Server writer = join();
    Severable link = openSeverableStorage();
    Server cutOff = joinBeforeAnOutage(link);
    List<Resource> rows = insert(writer.storage, 2);

    link.sever();
    List<Mutation> missed = update(writer, rows.subList(0, 1), SMALL);
    link.forgetMissed();
    int lossesInTheGap = cutOff.heard.losses();
    link.restore();

    cutOff.heard.awaitCommitOrLossAfter(patience(), missed, lossesInTheGap);
    // The feed may take more than one loss to recover, and each excuses the commits before it.
    List<Mutation> later;
    do {
      int losses = cutOff.heard.losses();
      later = update(writer, rows.subList(1, 2), SMALL);
      cutOff.heard.awaitCommitOrLossAfter(patience(), later, losses);
    } while (!cutOff.heard.hasReached(later));
    assertThat(cutOff.heard.await(patience(), later)).contains(reportOf(later));
  }

  @Test
  void aRevocationInAGapIsReportedOrSaidToBeLost() throws Exception {
    OwnershipStorage administrator = join().ownership();
    Severable link = openSeverableStorage();
    Server cutOff = joinBeforeAnOutage(link);
    String principal = OwnedRows.newOwner();

    link.sever();
    administrator.revoke(principal);
    link.forgetMissed();
    int lossesInTheGap = cutOff.heard.revocationLosses();
    link.restore();

    cutOff.heard.awaitRevokedOrLossAfter(patience(), principal, lossesInTheGap);
  }

  final Server join() throws Exception {
    return new Server(openStorage(), closers);
  }

  private Server joinBeforeAnOutage(Severable link) throws Exception {
    Server server = new Server(link.storage(), closers);
    server.heard.allowLosses();
    return server;
  }

  static List<Mutation> update(Server server, List<Resource> rows, int length) throws Exception {
    List<Mutation> batch = List.copyOf(updates(server.storage, rows, length));
    mustApply(server.storage, batch);
    return batch;
  }

  static List<Mutation> flatten(List<List<Mutation>> batches) {
    return batches.stream().flatMap(List::stream).toList();
  }

  static List<List<String>> reportsOf(List<List<Mutation>> batches) {
    return batches.stream().map(FeedRecorder::reportOf).toList();
  }
}
