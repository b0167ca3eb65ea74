package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Users.assertRefused;
import static io.github.ulda4j.e2e.Users.begin;
import static io.github.ulda4j.e2e.Users.create;
import static io.github.ulda4j.e2e.Users.firstPart;
import static io.github.ulda4j.e2e.Users.resize;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class QuotaTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);

  private UldaClient annWith(Quota quota) {
    users.own(Ownership.byPrincipalName().withQuota(quota));
    return users.connect("ann");
  }

  @Test
  void recordsAndBytesAreEachHeldToTheQuota() {
    UldaClient ann = annWith(new Quota(2, 100));
    OwnedRecord note = ann.create(OwnedRecord.random(60));

    assertRefused(ann, create(41), ErrorCode.TOO_LARGE);
    ann.create(OwnedRecord.random(40));
    assertRefused(ann, create(0), ErrorCode.TOO_LARGE);
    assertRefused(ann, resize(note, 61), ErrorCode.TOO_LARGE);

    users.assertUsage("ann", 2, 100);
    assertThat(users.connect("bob").call(create(100)).isOk()).isTrue();
  }

  @Test
  void anOwnerPastItsQuotaCanShrinkAndDelete() {
    UldaClient ann = annWith(new Quota(0, 10));
    OwnedRecord note = rig.stored(500);
    users.administration().assign("ann", note.id());

    ann.update(note.advance(new byte[400]));
    String token = ann.stage(Action.UPDATE, List.of(note.advance(new byte[300])));
    assertThat(ann.call(Command.commit(token))).isEqualTo(Reply.OK);
    users.assertUsage("ann", 1, 300);
    ann.delete(note.deletion());

    users.assertUsage("ann", 0, 0);
  }

  @Test
  void anOwnerAtItsQuotaCostsOthersInItsGroupNothing() throws Exception {
    UldaClient ann = annWith(new Quota(5, 1000));
    UldaClient bob = users.connect("bob");
    List<CompletableFuture<Reply>> anns;
    List<CompletableFuture<Reply>> bobs;
    FaultyStorage.Fault held = rig.storage.before(FaultyStorage.Call.CREATE).hold();
    anns = Stream.generate(() -> ann.send(create(1))).limit(12).toList();
    bobs = Stream.generate(() -> bob.send(create(1))).limit(5).toList();
    rig.awaitUsed(Limit.PENDING_COMMANDS, 17);
    held.close();

    assertThat(bobs.stream().map(CompletableFuture::join)).allMatch(Reply::isOk);
    assertThat(anns.stream().map(CompletableFuture::join).filter(Reply::isOk)).hasSize(5);
    users.assertUsage("ann", 5, 5);
  }

  @Test
  void anUploadIsRefusedBeforeItIsStaged() {
    UldaClient ann = annWith(new Quota(2, 10_000));
    OwnedRecord note = ann.create(OwnedRecord.random(10));

    assertRefused(ann, Command.begin(Action.CREATE, 2), ErrorCode.TOO_LARGE);
    Entry fresh = OwnedRecord.random().current();
    assertRefused(ann, firstPart(begin(ann, Action.CREATE, 1), fresh, 9991), ErrorCode.TOO_LARGE);
    for (int count = 1; count <= 2; count++) {
      String token = begin(ann, Action.UPDATE, count);
      assertRefused(ann, firstPart(token, note.candidate(), 10_001), ErrorCode.TOO_LARGE);
    }

    rig.awaitUsed(Limit.STAGING_BYTES, 0);
    String token = ann.stage(Action.UPDATE, List.of(note.advance(new byte[10_000])));
    assertThat(ann.call(Command.commit(token))).isEqualTo(Reply.OK);
  }

  @Test
  void aStepThatCannotComeNextIsInvalidWhateverItsSize() {
    UldaClient ann = annWith(new Quota(9, 100));
    OwnedRecord note = ann.create(OwnedRecord.random(10));
    String token = begin(ann, Action.UPDATE, 2);
    Command append = Command.append(token, List.of(note.candidate(1, new byte[80])));
    assertThat(ann.call(append)).isEqualTo(Reply.OK);

    assertRefused(ann, append, ErrorCode.INVALID_REQUEST);
  }

  @Test
  void aFunctionGivesEachOwnerItsQuotaAndItsFailureRefusesOnlyGrowth() {
    Map<String, Quota> plans = Map.of("ann", new Quota(1, 10), "bob", new Quota(1, 20));
    users.own(Ownership.byPrincipalName().withQuotas(plans::get));
    OwnedRecord planless = rig.stored(10);
    users.administration().assign("eve", planless.id());
    UldaClient eve = users.connect("eve");

    assertRefused(users.connect("ann"), create(20), ErrorCode.TOO_LARGE);
    users.connect("bob").create(OwnedRecord.random(20));
    assertRefused(eve, resize(planless, 11), ErrorCode.STORAGE_ERROR);
    eve.update(planless.advance(new byte[9]));
    String token = eve.stage(Action.UPDATE, List.of(planless.advance(new byte[8])));
    assertThat(eve.call(Command.commit(token))).isEqualTo(Reply.OK);
  }
}
