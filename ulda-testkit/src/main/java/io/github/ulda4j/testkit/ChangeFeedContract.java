package io.github.ulda4j.testkit;

import static io.github.ulda4j.testkit.FeedRecorder.reportOf;
import static io.github.ulda4j.testkit.Rows.LARGE;
import static io.github.ulda4j.testkit.Rows.SMALL;
import static io.github.ulda4j.testkit.Rows.ids;
import static io.github.ulda4j.testkit.Rows.insert;
import static io.github.ulda4j.testkit.Rows.mixed;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static io.github.ulda4j.testkit.Rows.updates;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The rules of {@link ChangeFeed}, as JUnit tests for storage that several servers share. Override
 * {@link #openStorage()}, and run {@link StorageAdapterContract} too.
 *
 * <p>In every test, a feed may repeat a commit, report its own server's, and leave out what is not
 * watched. It may not skip a version, call its listener from two threads at once, or report a loss.
 * Losses are expected only in the tests of outages, which are skipped until you override {@link
 * #openSeverableStorage()}.
 *
 * <p>The tests of administration are skipped for an adapter without {@link OwnershipStorage}. An
 * assignment may raise a version, which need not be reported as a commit.
 */
@Timeout(120)
public abstract class ChangeFeedContract extends SharedStoreContract {
  /** Creates the tests. */
  protected ChangeFeedContract() {}

  @Test
  void versionsStartAtZeroAndCountUpdatesOnEveryServer() throws Exception {
    List<Server> servers = List.of(join(), join());
    List<Resource> rows = insert(servers.get(0).storage, 1);
    for (int version = 0; version < 4; version++) {
      for (Server server : servers) {
        assertThat(Rows.witnesses(server.storage, ids(rows)).get(0).version()).isEqualTo(version);
        assertThat(Rows.read(server.storage, ids(rows)))
            .extracting(Resource::version)
            .containsExactly((long) version);
      }
      update(servers.get(version % 2), rows, SMALL);
    }
  }

  @Test
  void aMutationAppliesOnlyAtTheVersionThatItExpects() throws Exception {
    StorageAdapter storage = join().storage;
    Resource row = insert(storage, 1).get(0);
    StoredWitness first = Rows.witnesses(storage, row.id()).get(0);
    Mutation keepsWitness = new Mutation.Update(row.id(), first, row.witness(), row.payload());
    mustApply(storage, List.of(keepsWitness));

    assertThat(storage.apply(List.of(keepsWitness))).as("an old update applied").isFalse();
    assertThat(storage.apply(List.of(Rows.deletion(keepsWitness))))
        .as("an old deletion applied")
        .isFalse();
  }

  @Test
  void aForcedDeletionAppliesWhateverHasBeenWrittenSince() throws Exception {
    Server administrator = join();
    Server writer = join();
    Server other = join();
    String owner = writer.storage.ownership().isPresent() ? OwnedRows.newOwner() : null;
    List<Resource> rows = OwnedRows.insert(writer.storage, owner, SMALL, SMALL);
    List<Mutation> forced = forcedDeletions(administrator, rows);
    List<Mutation> update = update(writer, rows, 2 * SMALL);
    List<Mutation> asStored = forcedDeletions(administrator, rows);

    mustApply(administrator.storage, forced);

    Rows.assertApplied(writer.storage, forced);
    assertHears(other, List.of(update, asStored));
    assertThat(administrator.storage.apply(forced)).as("absent records were deleted").isFalse();
    if (owner != null) {
      assertThat(writer.ownership().usage(List.of(owner)))
          .containsExactly(new OwnerUsage(owner, 0, 0));
    }
  }

  @Test
  void aForcedDeletionSparesARecordThatHasChangedHands() throws Exception {
    Server administrator = join();
    OwnershipStorage owned = administrator.ownership();
    List<Resource> rows =
        OwnedRows.insert(administrator.storage, OwnedRows.newOwner(), SMALL, SMALL);
    List<Mutation> forced = forcedDeletions(administrator, rows);

    owned.assign(new long[] {rows.get(1).id()}, OwnedRows.newOwner());

    assertThat(administrator.storage.apply(forced)).as("another's record was deleted").isFalse();
    Rows.assertStored(administrator.storage, rows);
  }

  private static List<Mutation> forcedDeletions(Server server, List<Resource> rows)
      throws Exception {
    return updates(server.storage, rows, 0).stream()
        .<Mutation>map(one -> Mutation.Delete.forced(one.id(), one.expected()))
        .toList();
  }

  @Test
  void anUpdateReachesEveryOtherServerUnasked() throws Exception {
    Server writer = join();
    List<Server> others = List.of(join(), join());
    List<Resource> rows = insert(writer.storage, 1);

    List<List<Mutation>> batches = List.of(update(writer, rows, SMALL), update(writer, rows, 0));

    others.forEach(other -> assertHears(other, batches));
  }

  @Test
  void aDeletionIsReportedAfterTheUpdateBeforeIt() throws Exception {
    Server writer = join();
    Server other = join();
    List<Resource> rows = insert(writer.storage, 1);

    List<Mutation> update = update(writer, rows, SMALL);
    List<Mutation> deletion = List.of(Rows.deletion(updates(writer.storage, rows, 0).get(0)));
    mustApply(writer.storage, deletion);

    assertHears(other, List.of(update, deletion));
  }

  @Test
  void aBatchIsReportedWhole() throws Exception {
    Server writer = join();
    Server other = join();
    List<Mutation> batch = mixed(writer.storage, insert(writer.storage, 3000));

    mustApply(writer.storage, batch);

    assertThat(other.heard.await(patience(), batch).stream().map(List::size))
        .as("sizes of the reported batches")
        .containsExactly(batch.size());
  }

  @Test
  void aBatchIsReportedInItsWritersOrder() throws Exception {
    Server writer = join();
    Server other = join();
    List<Mutation> batch = mixed(writer.storage, insert(writer.storage, 32));

    mustApply(writer.storage, batch);

    assertHears(other, List.of(batch));
  }

  @Test
  void aRefusedBatchIsNotReported() throws Exception {
    Server writer = join();
    Server other = join();
    List<Resource> rows = insert(writer.storage, 2);
    List<Mutation> refused = mixed(writer.storage, rows);
    refused.set(1, Rows.stale(refused.get(1)));

    assertThat(writer.storage.apply(refused)).as("a stale batch was applied").isFalse();

    assertHears(other, List.of(update(writer, rows, SMALL)));
  }

  @Test
  void theAppliedBatchesOfAGroupAreReportedSeparately() throws Exception {
    Server writer = join();
    assumeTrue(writer.storage instanceof GroupCommitStorage, "the adapter has no group commit");
    Server other = join();
    List<Mutation> all = mixed(writer.storage, insert(writer.storage, 5));
    List<Mutation> first = all.subList(0, 2);
    List<Mutation> last = all.subList(2, 4);

    ((GroupCommitStorage) writer.storage)
        .applyGroup(List.of(first, List.of(Rows.stale(all.get(4))), last));

    assertThat(other.heard.await(patience(), all.subList(0, 4)))
        .containsExactlyInAnyOrder(reportOf(first), reportOf(last));
  }

  @Test
  void eachVersionOfALargeRecordIsReportedWithItsOwnPayload() throws Exception {
    Server writer = join();
    Server other = join();
    List<Resource> rows = insert(writer.storage, 1);
    int large = (int) Math.min(LARGE, writer.storage.maxRecordBytes());

    assertHears(
        other,
        List.of(update(writer, rows, large), update(writer, rows, large), update(writer, rows, 1)));
  }

  @Test
  void theWatchedPartOfABatchIsReportedAsOne() throws Exception {
    Server writer = join();
    Server other = join();
    List<Mutation> batch = mixed(writer.storage, insert(writer.storage, 4));
    other.heard.ignore(batch.get(0).id());
    other.heard.ignore(batch.get(3).id());

    mustApply(writer.storage, batch);

    assertHears(other, List.of(batch.subList(1, 3)));
  }

  @Test
  void racingWritersAreReportedInOrderWithoutGaps() throws Exception {
    List<Server> writers = List.of(join(), join());
    Server other = join();
    List<Resource> rows = insert(other.storage, 3);
    List<List<Mutation>> committed = new ArrayList<>();

    Waits.together(
            4,
            thread -> {
              StorageAdapter storage = writers.get(thread % 2).storage;
              List<List<Mutation>> won = new ArrayList<>();
              for (int round = 0; round < 30; round++) {
                List<Mutation> batch =
                    List.copyOf(updates(storage, rows.subList(round % 3, 3), SMALL));
                if (storage.apply(batch)) {
                  won.add(batch);
                }
                other.feed.catchUp();
              }
              return won;
            })
        .forEach(committed::addAll);

    assertThat(other.heard.await(patience(), flatten(committed)))
        .containsExactlyInAnyOrderElementsOf(reportsOf(committed));
  }

  @Test
  void aClosedFeedIsSilentAndTheOthersGoOn() throws Exception {
    Server writer = join();
    Server leaving = join();
    Server staying = join();
    List<Resource> rows = insert(writer.storage, 1);
    List<List<Mutation>> batches = new ArrayList<>(List.of(update(writer, rows, SMALL)));

    leaving.closeFeed();
    leaving.heard.feedClosed();

    for (int round = 0; round < 3; round++) {
      batches.add(update(writer, rows, SMALL));
      assertHears(staying, batches);
    }
    leaving.heard.check();
  }

  @Test
  void anAssignmentReachesEveryServerBeforeTheNextCommit() throws Exception {
    List<Server> servers = List.of(join(), join());
    Server assigner = servers.get(0);
    OwnershipStorage owned = assigner.ownership();
    String heir = OwnedRows.newOwner();
    List<Resource> rows = OwnedRows.insert(assigner.storage, OwnedRows.newOwner(), SMALL);
    long id = rows.get(0).id();
    long kept = OwnedRows.insert(assigner.storage, heir, SMALL).get(0).id();
    update(assigner, rows, SMALL);

    owned.assign(new long[] {kept, id}, heir);
    List<Mutation> later = update(join(), rows, SMALL);

    for (Server server : servers) {
      assertThat(server.heard.await(patience(), later)).contains(reportOf(later));
      assertThat(server.heard.awaitReassigned(patience(), id))
          .as("the last version reported before the assignment")
          .isLessThanOrEqualTo(later.get(0).expected().version());
      assertThat(server.heard.wasReassigned(kept)).as("the heir's own was reported").isFalse();
    }
  }

  @Test
  void aRevokedPrincipalReachesEveryServerUnasked() throws Exception {
    List<Server> servers = List.of(join(), join());
    String principal = OwnedRows.newOwner() + " 'zoë', \"🦊\":\\";

    servers.get(0).ownership().revoke(principal);

    servers.forEach(server -> server.heard.awaitRevoked(patience(), principal));
  }

  @Test
  void aWriteOfTheHostReachesItsOwnServerToo() throws Exception {
    Server host = join();
    Server other = join();
    String owner = host.storage.ownership().isPresent() ? OwnedRows.newOwner() : null;
    List<Resource> rows = OwnedRows.insert(host.storage, owner, SMALL, SMALL);
    Mutation.Update update = updates(host.storage, rows, SMALL).get(0);
    List<Mutation> own =
        List.of(
            new Mutation.Update(
                update.id(),
                update.expected(),
                update.witness(),
                update.payload(),
                update.quota(),
                host.heard,
                update.lifetime(),
                update.principal()));
    List<Mutation> hosts = List.of(OwnedRows.deletion(host.storage, rows.get(1)));

    mustApply(host.storage, own);
    mustApply(host.storage, hosts);

    assertThat(host.heard.await(patience(), hosts)).contains(reportOf(hosts));
    assertThat(other.heard.await(patience(), flatten(List.of(own, hosts))))
        .containsExactlyInAnyOrder(reportOf(own), reportOf(hosts));
  }

  private void assertHears(Server server, List<List<Mutation>> batches) {
    assertThat(server.heard.await(patience(), flatten(batches)))
        .as("reported batches")
        .isEqualTo(reportsOf(batches));
  }
}
