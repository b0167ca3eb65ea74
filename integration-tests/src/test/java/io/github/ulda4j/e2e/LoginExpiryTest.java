package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LoginExpiryTest {
  private static final Reply NOT_READY = Reply.refused(ErrorCode.NOT_READY);

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void theEarliestExpiryOfThePoliciesClosesTheConnection() throws Exception {
    ConnectionPolicy brief =
        handshake -> Admission.acceptUntil(() -> "ann", Instant.now().plusSeconds(1));
    rig.with(
        builder ->
            builder.connectionPolicy(
                brief.and(handshake -> Admission.acceptUntil(() -> "bob", Instant.MAX))));

    rig.open(Transport.WEBSOCKET).send("40");

    rig.awaitCloses(CloseReason.EXPIRED);
  }

  @Nested
  class WithWorkUnderWay {
    WithWorkUnderWay() {
      rig.with(
          builder ->
              builder.connectionPolicy(
                  handshake ->
                      handshake.auth().containsKey("brief")
                          ? Admission.acceptUntil(() -> "ann", Instant.now().plusSeconds(2))
                          : Admission.accept()));
    }

    private UldaClient brief(Transport transport) {
      return rig.clientBuilder().transport(transport).auth("brief", "yes").connect();
    }

    private void awaitExpiry(UldaClient client) {
      eventually(() -> assertThat(client.call(Command.hello())).isEqualTo(NOT_READY));
    }

    @ParameterizedTest
    @EnumSource(names = {"WEBSOCKET", "POLLING"})
    void anAcceptedCreateIsAnsweredAndNothingElseIsAcceptedOrSent(Transport transport)
        throws Exception {
      OwnedRecord watched = rig.stored();
      UldaClient writer = rig.watcher(watched);
      FaultyStorage.Fault held = rig.storage.after(FaultyStorage.Call.CREATE).hold();
      UldaClient ann = brief(transport);
      ann.read(watched.id());
      CompletableFuture<Reply> created = ann.send(Users.create(16));
      awaitExpiry(ann);

      assertThat(ann.call(Command.read(watched.id()))).isEqualTo(NOT_READY);
      assertThat(ann.call(Command.begin(Action.CREATE, 1))).isEqualTo(NOT_READY);
      writer.update(watched.advance());
      held.close();

      assertThat(outcome(created).ids()).hasSize(1);
      ann.awaitDisconnect();
      assertThat(ann.takeChanges()).isEmpty();
      rig.awaitCloses(CloseReason.EXPIRED);
    }

    @Test
    void anUploadThatHasBegunMayFinish() {
      UldaClient ann = brief(Transport.WEBSOCKET);
      String token = Users.begin(ann, Action.CREATE, 1);
      awaitExpiry(ann);

      OwnedRecord record = OwnedRecord.random();
      assertThat(ann.call(Command.append(token, List.of(record.current())))).isEqualTo(Reply.OK);
      long id = ann.call(Command.commit(token)).ids().get(0);

      rig.awaitCloses(CloseReason.EXPIRED);
      assertThat(rig.client().read(id).get(0).payload()).isEqualTo(record.current().payload());
    }

    @Test
    void aLargeReadThatHasBegunMayFinishButNoOtherBegins() {
      OwnedRecord record = rig.stored(2 * Rig.MIB);
      UldaClient ann = brief(Transport.WEBSOCKET);
      assertThat(ann.call(Command.readFragment(record.id(), 0)).isOk()).isTrue();
      awaitExpiry(ann);

      assertThat(ann.call(Command.readFragment(record.id(), 0))).isEqualTo(NOT_READY);
      assertThat(ann.call(Command.readFragment(record.id(), Rig.MIB)).isOk()).isTrue();

      rig.awaitCloses(CloseReason.EXPIRED);
    }

    @Test
    void anAbandonedUploadDoesNotKeepTheConnectionOpen() {
      rig.with(Timeout.TRANSFER_STALL, 200);

      Users.begin(brief(Transport.WEBSOCKET), Action.CREATE, 1);

      rig.awaitCloses(CloseReason.EXPIRED);
    }

    @Test
    void aRevocationDoesNotWaitForTheUpload() {
      UldaClient ann = brief(Transport.WEBSOCKET);
      Users.begin(ann, Action.CREATE, 1);
      awaitExpiry(ann);

      rig.server().administration().disconnect("ann");

      rig.awaitCloses(CloseReason.REVOKED);
    }
  }
}
