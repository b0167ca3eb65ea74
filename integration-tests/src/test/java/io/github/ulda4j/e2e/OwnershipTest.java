package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Users.assertRefused;
import static io.github.ulda4j.e2e.Users.begin;
import static io.github.ulda4j.e2e.Users.create;
import static io.github.ulda4j.e2e.Users.firstPart;
import static io.github.ulda4j.e2e.Users.resize;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.Decision;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OwnershipTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);

  /** Sends everything that can name a record, with a right and a wrong witness. */
  private static List<Reply> probe(UldaClient client, long id, OwnedRecord record, long ownId) {
    List<Reply> replies = new ArrayList<>();
    replies.add(client.call(Command.read(id)));
    replies.add(client.call(Command.read(ownId, id)));
    replies.add(client.call(Command.readFragment(id, 0)));
    replies.add(client.call(Command.readFragment(id, Rig.MIB)));
    for (byte[] witness :
        List.of(record.candidate().witness(), record.current().witness(), new byte[1])) {
      Entry entry = new Entry(id, witness, new byte[8]);
      replies.add(client.call(Command.update(List.of(entry))));
      replies.add(client.call(Command.delete(List.of(Entry.deletion(id, witness)))));
      String token = begin(client, Action.UPDATE, 1);
      replies.add(client.call(Command.append(token, List.of(entry))));
      replies.add(client.call(Command.commit(token)));
      token = begin(client, Action.UPDATE, 1);
      replies.add(client.call(firstPart(token, entry, 8 * Rig.MIB)));
      replies.add(client.call(Command.cancel(token)));
    }
    return replies;
  }

  private void assertHiddenFromStrangers() {
    UldaClient ann = users.connect("ann");
    UldaClient bob = users.connect("bob");
    long own = bob.create(OwnedRecord.random()).id();
    OwnedRecord justWritten = ann.create(OwnedRecord.random());
    ann.update(justWritten.advance());
    OwnedRecord oversized = rig.stored(2 * Rig.MIB);
    users.administration().assign("ann", oversized.id());

    for (OwnedRecord record : List.of(justWritten, oversized)) {
      assertThat(probe(bob, record.id(), record, own))
          .contains(Reply.refused(ErrorCode.NOT_FOUND))
          .isEqualTo(probe(bob, 12345, record, own));
      assertThat(ann.readLarge(record.id())).isEqualTo(record.current());
    }
    ann.update(justWritten.advance());
    assertThat(bob.drainChanges()).isEmpty();
  }

  @Test
  void aStrangerCannotTellARecordFromAnAbsentOne() {
    users.own(Ownership.byPrincipalName());
    assertHiddenFromStrangers();
  }

  @Test
  void aQuotaAndAPolicyTellAStrangerNoMore() {
    users.own(Ownership.byPrincipalName().withQuota(Quota.ofBytes(4 * Rig.MIB)));
    rig.with(builder -> builder.accessPolicy(access -> true));
    assertHiddenFromStrangers();
  }

  @Test
  void theUsersOfOneTenantShareItsRecords() {
    users.own(Ownership.by(principal -> principal.getName().substring(0, 4)));
    OwnedRecord note = users.connect("acme-ann").create(OwnedRecord.random(10));

    users.connect("acme-bob").update(note.advance(new byte[30]));

    users.assertUsage("acme", 1, 30);
    assertRefused(users.connect("evil-ann"), Command.read(note.id()), ErrorCode.NOT_FOUND);
    assertThatThrownBy(() -> users.connect("x")).isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void aClientWithNoLoginReachesOnlyRecordsThatHaveNoOwner() {
    users.own(Ownership.byPrincipalName());
    OwnedRecord owned = users.connect("ann").create(OwnedRecord.random());
    OwnedRecord old = rig.stored();
    UldaClient anonymous = rig.client();

    assertRefused(anonymous, create(1), ErrorCode.INVALID_PROOF);
    assertRefused(anonymous, Command.read(owned.id()), ErrorCode.NOT_FOUND);
    anonymous.update(old.advance());
    assertThat(users.connect("ann").read(old.id())).containsExactly(old.current());
  }

  @Test
  void sharingForReadingLetsAStrangerWatchButNotWrite() {
    users.own(Ownership.byPrincipalName().withSharing(Sharing.READ));
    UldaClient ann = users.connect("ann");
    UldaClient bob = users.connect("bob");
    OwnedRecord note = ann.create(OwnedRecord.random());
    bob.read(note.id());

    ann.update(note.advance());

    assertRefused(bob, resize(note, 1), ErrorCode.INVALID_PROOF);
    assertRefused(bob, Command.delete(List.of(note.deletion())), ErrorCode.INVALID_PROOF);
    assertThat(bob.awaitChange()).isEqualTo(Notification.of(note.current()));
  }

  @Test
  void aSharedWriteCountsAgainstTheRecordsOwner() {
    users.own(Ownership.byPrincipalName().withSharing(Sharing.WRITE).withQuota(new Quota(9, 100)));
    OwnedRecord note = users.connect("ann").create(OwnedRecord.random(10));
    UldaClient bob = users.connect("bob");

    bob.update(note.advance(new byte[100]));

    assertRefused(bob, resize(note, 101), ErrorCode.TOO_LARGE);
    users.assertUsage("ann", 1, 100);
    users.assertUsage("bob", 0, 0);
  }

  @Test
  void aRuleSeesTheStoredRecordAndChoosesItsCode() {
    users.own(Ownership.byPrincipalName().withSharing(Sharing.BY_POLICY));
    AtomicReference<Decision> answer = new AtomicReference<>(Decision.allow());
    AtomicReference<Access> asked = new AtomicReference<>();
    rig.with(
        builder ->
            builder.accessRule(
                access -> {
                  asked.set(access);
                  return answer.get();
                }));
    OwnedRecord note = users.connect("ann").create(OwnedRecord.random(10));
    UldaClient bob = users.connect("bob");
    bob.update(note.advance(new byte[20]));

    for (ErrorCode code : ErrorCode.values()) {
      answer.set(Decision.deny(code));
      assertRefused(bob, resize(note, 1), code);
      assertRefused(bob, Command.read(note.id()), code);
    }

    assertThat(asked.get().owner()).isEqualTo("bob");
    assertThat(asked.get().entries().get(0).stored().orElseThrow())
        .extracting(Access.Stored::owner, Access.Stored::size, Access.Stored::version)
        .containsExactly("ann", 20L, 1L);
  }

  @ParameterizedTest
  @EnumSource(names = {"READ", "WRITE", "BY_POLICY"})
  void anUploadRevealsNothingThatThePolicyHides(Sharing sharing) {
    users.own(Ownership.byPrincipalName().withSharing(sharing).withQuota(Quota.ofBytes(1000)));
    rig.with(
        builder ->
            builder.accessPolicy(access -> access.entries().get(0).action() == Action.CREATE));
    OwnedRecord note = users.connect("ann").create(OwnedRecord.random());
    UldaClient bob = users.connect("bob");

    assertThat(probe(bob, note.id(), note, 1)).isEqualTo(probe(bob, 12345, note, 1));
  }

  @Test
  void aServerWithoutOwnershipDoesNotStartOnOwnedRecords() {
    Administration.of(rig.records).assign("ann", rig.stored().id());

    assertThatThrownBy(rig::server).hasStackTraceContaining("records that have an owner");
  }

  @Test
  void aServerWithoutOwnershipHidesRecordsThatGetAnOwnerLater() {
    OwnedRecord note = rig.stored();
    UldaClient client = rig.client();
    client.update(note.advance());

    users.administration().assign("ann", note.id());

    UldaClient next = rig.client();
    assertRefused(next, resize(note, 1), ErrorCode.NOT_FOUND);
    assertRefused(next, Command.read(note.id()), ErrorCode.NOT_FOUND);
    assertRefused(next, Command.readFragment(note.id(), 0), ErrorCode.NOT_FOUND);
  }

  @Test
  void aFourMethodAdapterServesAndCanDeleteAsAnAdministrator() {
    rig.storage = FaultyStorage.wrap(new ForwardingStorage(rig.records));
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random());
    ann.update(note.advance());

    assertThat(users.administration().delete(note.id())).isOne();

    assertThat(ann.awaitChange().deleted()).containsExactly(note.id());
    assertThatThrownBy(() -> users.administration().usage("ann"))
        .isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  void watchersHearOfTheBatchesThatAnAdministratorDeletedBeforeStorageFailed() {
    AtomicInteger batches = new AtomicInteger();
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorageAdapter(rig.records) {
              @Override
              public boolean commitsGroups() {
                return false;
              }

              @Override
              public boolean[] applyGroup(List<List<Mutation>> group) throws Exception {
                if (batches.incrementAndGet() > 1) {
                  throw StorageException.unavailable("it is away");
                }
                return super.applyGroup(group);
              }
            });
    long[] ids = rig.storedMany(65).stream().mapToLong(OwnedRecord::id).toArray();
    UldaClient watcher = users.connect("ann");
    watcher.read(ids[0], ids[64]);

    assertThatThrownBy(() -> users.administration().delete(ids)).hasMessage("it is away");

    assertThat(watcher.awaitChange().deleted()).containsExactly(ids[0]);
    watcher.hello();
  }

  @Test
  void aFourMethodAdapterFailsTheStartOfAServerWithOwnership() {
    rig.storage = FaultyStorage.wrap(new ForwardingStorage(rig.records));
    users.own(Ownership.byPrincipalName());

    assertThatThrownBy(rig::server).hasStackTraceContaining("needs storage that keeps owners");
  }
}
