package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessRule;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Decision;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A watcher is sent a change only if the policy still lets it read that record. */
class WatcherPermissionTest {
  @RegisterExtension final Rig rig = new Rig();

  private final Users users = new Users(rig);
  private final Set<String> banned = ConcurrentHashMap.newKeySet();
  private final List<Access> rechecks = new CopyOnWriteArrayList<>();

  private void judgeBy(AccessRule rule) {
    rig.with(
        builder ->
            builder.accessRule(
                access -> {
                  if (access.isRecheck()) {
                    rechecks.add(access);
                  }
                  return banned.contains(access.principal().getName())
                      ? Decision.deny(ErrorCode.INVALID_PROOF)
                      : rule.decide(access);
                }));
  }

  private UldaClient watcher(String name, OwnedRecord record) {
    UldaClient watcher = users.connect(name);
    watcher.read(record.id());
    return watcher;
  }

  @Test
  void aWatcherWhoMayNoLongerReadIsClosedWithoutTheChange() {
    rig.with(b -> b.accessPolicy(access -> !banned.contains(access.principal().getName())));
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);
    UldaClient eve = watcher("eve", record);
    banned.add("eve");

    Entry secret = record.advance();
    ann.update(secret);

    assertThat(bob.awaitChange()).isEqualTo(Notification.of(secret));
    eve.awaitDisconnect();
    assertThat(eve.takeChanges()).isEmpty();
    rig.awaitCloses(CloseReason.REVOKED);
    rig.awaitLog("the AccessPolicy no longer lets it read a record that it watched");
  }

  @Test
  void aPolicyThatThrowsClosesTheWatcherAndNotTheWriter() {
    judgeBy(
        access -> {
          if (access.isRecheck()) {
            throw new IllegalStateException();
          }
          return Decision.allow();
        });
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);

    ann.update(record.advance());

    bob.awaitDisconnect();
    assertThat(bob.takeChanges()).isEmpty();
    ann.hello();
  }

  @Test
  void theQuestionNamesTheRecordAsTheCommitLeftItAndItsOwnerEvenOnceDeleted() {
    users.own(Ownership.byPrincipalName().withSharing(Sharing.BY_POLICY));
    judgeBy(access -> Decision.allow());
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);

    ann.update(record.advance(new byte[7]));
    bob.awaitChange();
    ann.delete(record.deletion());
    bob.awaitChange();

    assertThat(rechecks).extracting(Access::owner).containsExactly("bob", "bob");
    List<Access.Entry> asked = rechecks.stream().flatMap(a -> a.entries().stream()).toList();
    assertThat(asked).allMatch(entry -> entry.action() == Action.READ && entry.id() == record.id());
    assertThat(asked)
        .map(entry -> entry.stored().orElseThrow())
        .map(stored -> stored.owner() + " " + stored.size() + " " + stored.version())
        .containsExactly("ann 7 1", "ann 0 2");
  }

  @Test
  void aSlowAnswerDelaysOnlyThatWatcherWhoseOutputKeepsItsOrder() throws Exception {
    CountDownLatch answer = new CountDownLatch(1);
    judgeBy(
        access -> {
          if (access.isRecheck() && access.principal().getName().equals("slow")) {
            answer.await();
          }
          return Decision.allow();
        });
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);
    UldaClient slow = watcher("slow", record);
    List<Notification> sent = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      Entry next = record.advance();
      ann.update(next);
      sent.add(Notification.of(next));
      assertThat(bob.awaitChange()).isEqualTo(sent.get(i));
    }
    CompletableFuture<Reply> hello = slow.send(Command.hello());
    bob.hello();
    assertThat(slow.takeChanges()).isEmpty();
    assertThat(hello).isNotDone();

    answer.countDown();

    assertThat(outcome(hello)).isEqualTo(Reply.OK);
    assertThat(slow.takeChanges()).isEqualTo(sent);
    assertThat(rechecks)
        .as("what gathered during the first question takes one more")
        .filteredOn(access -> access.principal().getName().equals("slow"))
        .hasSize(2);
  }

  @Test
  void aGracefulStopWaitsForTheAnswer() throws Exception {
    CountDownLatch answer = new CountDownLatch(1);
    judgeBy(
        access -> {
          if (access.isRecheck()) {
            answer.await();
          }
          return Decision.allow();
        });
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);
    Entry last = record.advance();
    ann.update(last);

    var stopped = rig.inBackground(rig.server()::close);
    ann.awaitDisconnect();
    answer.countDown();

    outcome(stopped);
    assertThat(bob.awaitChange()).isEqualTo(Notification.of(last));
  }

  @Test
  void aTrustedYesCoversThatRecordsChangesButNoCommandAndNoOtherRecord() {
    judgeBy(access -> Decision.allowFor(Duration.ofHours(1)));
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    OwnedRecord other = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);
    bob.read(other.id());
    ann.update(record.advance());
    bob.awaitChange();
    banned.add("bob");

    ann.update(record.advance());

    assertThat(bob.awaitChange()).isEqualTo(Notification.of(record.current()));
    assertThat(rechecks).hasSize(1);
    Users.assertRefused(bob, Command.read(record.id()), ErrorCode.INVALID_PROOF);
    ann.update(other.advance());
    bob.awaitDisconnect();
    assertThat(bob.takeChanges()).isEmpty();
  }

  @Test
  void aYesIsTrustedOnlyForTheShortestTimeThatThePoliciesGive() {
    AccessRule lasting = access -> Decision.allowFor(Duration.ofHours(1));
    AccessRule brief =
        access ->
            banned.contains(access.principal().getName())
                ? Decision.deny(ErrorCode.INVALID_PROOF)
                : Decision.allowFor(Duration.ofMillis(50));
    rig.with(builder -> builder.accessPolicy(brief.asPolicy().and(lasting.asPolicy())));
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random());
    UldaClient bob = watcher("bob", record);
    ann.update(record.advance());
    bob.awaitChange();

    banned.add("bob");

    eventually(
        () -> {
          ann.update(record.advance());
          assertThat(rig.closes()).containsExactly(CloseReason.REVOKED);
        });
  }

  @Test
  void aLargeReadStopsWhenThePolicyNoLongerPermitsIt() {
    rig.with(b -> b.accessPolicy(access -> !banned.contains(access.principal().getName())));
    OwnedRecord record = rig.stored(3 * Rig.MIB);
    UldaClient bob = users.connect("bob");
    assertThat(bob.call(Command.readFragment(record.id(), 0)).isOk()).isTrue();
    assertThat(bob.call(Command.readFragment(record.id(), Rig.MIB)).isOk()).isTrue();

    banned.add("bob");

    Users.assertRefused(
        bob, Command.readFragment(record.id(), 2 * Rig.MIB), ErrorCode.INVALID_PROOF);
  }
}
