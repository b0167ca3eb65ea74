package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Users.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExpiryTest {
  private static final Lifetime OVER = Lifetime.until(Instant.EPOCH);
  private static final Instant FAR = Instant.parse("2999-01-01T00:00:00Z");

  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);

  /** Changes lifetimes without the server's knowledge, so that nothing is swept. */
  private final Administration behindItsBack = Administration.of(rig.records);

  @Test
  void anExpiredRecordIsDeletedItsWatchersAreToldAndItsQuotaComesBack() {
    users.own(Ownership.byPrincipalName().withQuota(new Quota(1, 1000)));
    lifetimes((access, entry) -> entry.action() == Action.UPDATE ? OVER : Lifetime.unchanged());
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());

    ann.update(record.advance());

    assertThat(ann.awaitChange().deleted()).containsExactly(record.id());
    users.assertUsage("ann", 0, 0);
    ann.create(OwnedRecord.random());
  }

  @Test
  void thePolicySeesWhoWritesWhatAndIsNotAskedAboutDeletions() {
    List<String> asked = new CopyOnWriteArrayList<>();
    lifetimes(
        (access, entry) -> {
          asked.add(access.principal().getName() + " " + entry.action() + " " + entry.size());
          return entry.size() == 1 ? Lifetime.until(FAR) : Lifetime.unchanged();
        });
    UldaClient ann = users.connect("ann");

    List<OwnedRecord> records = ann.create(List.of(OwnedRecord.random(1), OwnedRecord.random(2)));
    assertThat(ends()).containsExactlyInAnyOrder(FAR, null);
    ann.delete(records.get(1).deletion(), records.get(0).advance(new byte[3]));

    assertThat(ends()).containsExactly(FAR);
    assertThat(asked).containsExactly("ann CREATE 1", "ann CREATE 2", "ann UPDATE 3");
  }

  @Test
  void aPolicyThatThrowsOrGivesNullWritesNothing() {
    lifetimes((access, entry) -> entry.size() == 1 ? null : Lifetime.of(Duration.ZERO));
    OwnedRecord record = rig.stored();
    UldaClient client = rig.client();

    assertRefused(client, Users.create(1), ErrorCode.STORAGE_ERROR);
    assertRefused(client, Users.resize(record, 2), ErrorCode.STORAGE_ERROR);

    assertThat(rig.storage.calls(Call.CREATE) + rig.storage.calls(Call.APPLY)).isZero();
    rig.awaitLog("The LifetimePolicy failed");
  }

  @Test
  void aRecordIsAbsentBeforeItIsDeletedThoughTheServerKnowsItsWitness() {
    UldaClient client = rig.client();
    OwnedRecord record = client.create(OwnedRecord.random());
    client.update(record.advance());

    behindItsBack.setLifetime(OVER, record.id());

    assertRefused(client, Command.update(List.of(record.candidate())), NOT_FOUND);
    assertRefused(client, Command.delete(List.of(record.deletion())), NOT_FOUND);
    assertRefused(client, Command.read(record.id()), NOT_FOUND);
    assertThat(behindItsBack.deleteExpired()).isOne();
  }

  @Test
  void aLargeReadCannotBeginOnTheSnapshotOfOneThatBeganInTime() {
    OwnedRecord record = rig.stored(2 * Rig.MIB);
    UldaClient early = rig.client();
    assertThat(early.call(Command.readFragment(record.id(), 0)).isOk()).isTrue();

    behindItsBack.setLifetime(OVER, record.id());

    assertRefused(rig.client(), Command.readFragment(record.id(), 0), NOT_FOUND);
    assertThat(early.call(Command.readFragment(record.id(), Rig.MIB)).isOk()).isTrue();
  }

  @Test
  void anAdministratorsLifetimeNeedsNoPolicyAndComesBeforeADistantOne() {
    OwnedRecord record = rig.stored();
    behindItsBack.setLifetime(Lifetime.until(FAR), rig.stored().id());
    UldaClient watcher = rig.watcher(record);

    assertThat(users.administration().setLifetime(Lifetime.of(Duration.ofMillis(50)), record.id()))
        .isOne();

    assertThat(watcher.awaitChange().deleted()).containsExactly(record.id());
    assertThat(ends()).containsExactly(FAR);
  }

  @Test
  void aServerSweepsWhatExpiredBeforeItStarted() {
    users.own(Ownership.byPrincipalName());
    NewResource row = new NewResource(new byte[1], new byte[1], "ann", Quota.UNLIMITED);
    rig.records.create(Collections.nCopies(3000, row.withLifetime(OVER)));
    rig.records.create(List.of(row));

    eventually(() -> users.assertUsage("ann", 1, 1));
  }

  @Test
  void aServerSweepsWhatAnImportBrings() throws Exception {
    users.own(Ownership.byPrincipalName());
    NewResource row = new NewResource(new byte[1], new byte[1], "ann", Quota.UNLIMITED);
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    rig.server();
    long[] ids = rig.records.create(List.of(row.withLifetime(Lifetime.of(Duration.ofSeconds(2)))));
    assertThat(behindItsBack.exportTo(file)).isOne();
    behindItsBack.delete(ids);
    behindItsBack.deleteExpired();

    users.administration().importFrom(new ByteArrayInputStream(file.toByteArray()));

    eventually(() -> users.assertUsage("ann", 0, 0));
  }

  @Test
  void aSweepThatFailsIsRepeatedAndOneThatMayHaveCommittedDropsTheWatchers() {
    OwnedRecord first = rig.stored();
    OwnedRecord second = rig.stored();
    UldaClient told = rig.watcher(first);
    UldaClient dropped = rig.watcher(second);

    rig.storage.before(Call.APPLY).failOnce(StorageException.unavailable("down"));
    users.administration().setLifetime(OVER, first.id());
    assertThat(told.awaitChange().deleted()).containsExactly(first.id());

    rig.storage.after(Call.APPLY).failOnce(StorageException.unknown("no answer"));
    users.administration().setLifetime(OVER, second.id());
    dropped.awaitDisconnect();
    rig.awaitCloses(CloseReason.UNKNOWN_OUTCOME);
  }

  @Test
  void aCreatorWhoseRecordIsSweptBeforeItsReplyIsNotLeftWatchingIt() throws Exception {
    lifetimes((access, entry) -> OVER);
    UldaClient slow = rig.client();
    UldaClient other = rig.client();
    OwnedRecord alarm = rig.stored();
    Future<Reply> reply;
    try (FaultyStorage.Fault held = rig.storage.after(Call.CREATE).holdOnce()) {
      reply = slow.send(Users.create(1));
      held.awaitHits(1);
      other.update(alarm.advance());
      other.awaitChange();
    }

    assertThat(Rig.outcome(reply).isOk()).isTrue();
    rig.awaitCloses(CloseReason.MISSED_CHANGE);
  }

  @Test
  void storageIsLeftAloneWhileNoRecordHasALifetime() {
    List<String> calls = new CopyOnWriteArrayList<>();
    rig.with(
        new ServerObserver() {
          @Override
          public void storageCalled(String call, int commands, long nanos) {
            calls.add(call);
          }
        });
    lifetimes((access, entry) -> entry.size() == 1 ? OVER : Lifetime.unchanged());
    UldaClient client = rig.client();

    client.create(OwnedRecord.random(2));
    Awaitility.await().during(Duration.ofMillis(1500)).until(() -> !calls.contains("expire"));

    client.create(OwnedRecord.random(1));
    client.awaitChange();
    eventually(() -> assertThat(calls).containsExactly("create", "create", "expire", "expire"));
    Awaitility.await().during(Duration.ofMillis(1500)).until(() -> calls.size() == 4);
  }

  @Test
  void aServerWithLifetimesRefusesToStartOnStorageThatKeepsNone() {
    rig.storage = FaultyStorage.wrap(new ForwardingStorage(rig.records));
    lifetimes(LifetimePolicy.afterEachWrite(Duration.ofDays(1)));

    assertThatThrownBy(rig::server).hasMessageContaining("implement ExpiryStorage");
  }

  private void lifetimes(LifetimePolicy policy) {
    rig.with(builder -> builder.lifetimes(policy));
  }

  private List<Instant> ends() {
    return behindItsBack.listByOwner(null, null, 9).items().stream()
        .map(RecordInfo::expiresAt)
        .toList();
  }
}
