package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One connection's creates are answered in arrival order, and still share storage calls. */
class CreateOrderTest {
  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void laterCreatesAreStoredBesideASlowOneAndAnsweredAfterIt(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    try (Fault slow = rig.storage.before(Call.CREATE).holdOnce()) {
      client.send(create(0, 1));
      slow.awaitHits(1);
      client.send(create(1, 1));
      eventually(() -> assertThat(rig.storage.calls(Call.CREATE)).isEqualTo(2));
      rig.client().create(OwnedRecord.random());
    }

    assertThat(client.ack(0)).startsWith("{\"ok\":true");
    assertThat(client.ack(1)).startsWith("{\"ok\":true");
  }

  @Test
  void pipelinedCreatesShareAStorageCall() throws Exception {
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public int maxConcurrency() {
                return 1;
              }
            });
    RawClient client = rig.webSocket();
    try (Fault slow = rig.storage.before(Call.CREATE).holdOnce()) {
      client.send(create(0, 1));
      slow.awaitHits(1);
      for (int i = 1; i < 50; i++) {
        client.send(create(i, 1));
      }
      rig.awaitUsed(Limit.PENDING_COMMANDS, 50);
    }

    for (int i = 0; i < 50; i++) {
      assertThat(client.ack(i)).startsWith("{\"ok\":true");
    }
    assertThat(rig.storage.calls(Call.CREATE)).isEqualTo(2);
  }

  @Test
  void aRefusalWaitsForTheCreateBeforeIt() throws Exception {
    RawClient client = rig.with(Limit.CONNECTION_SUBSCRIPTIONS, 1).webSocket();
    try (Fault slow = rig.storage.before(Call.CREATE).holdOnce()) {
      client.send(create(0, 1));
      slow.awaitHits(1);
      client.send(create(1, 1));
      client.send(Packets.command(2, "hello", Map.of()));
      assertThat(client.ack(2)).isEqualTo(RawClient.OK);
    }

    assertThat(client.ack(0)).startsWith("{\"ok\":true");
    assertThat(client.ack(1)).isEqualTo(Packets.refusal(ErrorCode.TOO_LARGE));
  }

  @Test
  void anUnknownOutcomeClosesTheConnectionOnlyAfterTheEarlierCreateHasItsIds() throws Exception {
    RawClient client = rig.webSocket();
    try (Fault slow = rig.storage.before(Call.CREATE).holdOnce()) {
      client.send(create(0, 1));
      slow.awaitHits(1);
      rig.storage.before(Call.CREATE).failOnce(new IOException());
      client.send(create(1, 1));
      rig.awaitLog("Storage failed");
      rig.client().create(OwnedRecord.random());
    }

    assertThat(client.ack(0)).startsWith("{\"ok\":true");
    rig.awaitCloses(CloseReason.UNKNOWN_OUTCOME);
  }

  @Test
  void thePolicyHearsOfSeveralCreatesAtOnceAndTheClientInOrder() throws Exception {
    CountDownLatch secondWasHeard = new CountDownLatch(1);
    AccessPolicy policy =
        new AccessPolicy() {
          @Override
          public boolean permits(Access access) {
            return true;
          }

          @Override
          public void committed(Access access) throws InterruptedException {
            if (access.entries().get(0).size() == 1) {
              secondWasHeard.await();
            } else {
              secondWasHeard.countDown();
            }
          }
        };
    RawClient client = rig.with(builder -> builder.accessPolicy(policy)).webSocket();

    client.send(create(0, 1));
    client.send(create(1, 2));

    assertThat(client.ack(0)).startsWith("{\"ok\":true");
    assertThat(client.ack(1)).startsWith("{\"ok\":true");
  }

  private static Object[] create(int ackId, int size) {
    return Packets.command(ackId, "create", List.of(OwnedRecord.random(size).current()));
  }
}
