package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.testkit.Transport.WEBSOCKET;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What clients can make the server hold while its one thread for admissions is stuck. */
class SlowAdmissionTest {
  @RegisterExtension final Rig rig = new Rig();
  private final CountDownLatch unstuck = new CountDownLatch(1);
  private final List<Object> asked = new CopyOnWriteArrayList<>();

  @BeforeEach
  void useOneThread() {
    rig.with(Limit.PLUGIN_THREADS, 1)
        .with(Limit.ASSEMBLY_BYTES, 100_000)
        .with(builder -> builder.connectionPolicy(this::admit).accessPolicy(access -> true));
  }

  @AfterEach
  void letThePolicyGo() {
    unstuck.countDown();
  }

  @Test
  void connectedClientsGoOnWriting() throws Exception {
    UldaClient connected = rig.client();
    jam();

    OwnedRecord record = connected.create(OwnedRecord.random());

    assertThat(connected.read(record.id())).containsExactly(record.current());
  }

  @Test
  void waitingConnectsAreEvictedWhenTheyFillTheBudgetAndThenNeverReachThePolicy() throws Exception {
    jam();
    long before = rig.used(Limit.ASSEMBLY_BYTES);
    knock("evicted", "x".repeat(30_000));
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isGreaterThan(before + 60_000));

    RawClient newest = knock("newest", "x".repeat(30_000));

    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED, CloseReason.ASSEMBLY_EVICTED);
    unstuck.countDown();
    assertThat(newest.next().header()).startsWith("40{");
    assertThat(asked).containsExactly("first", "newest");
    assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isZero();
  }

  @Test
  void anAuthObjectOfVeryManyValuesClosesItsConnection() throws Exception {
    rig.open(WEBSOCKET).send("40{\"a\":" + Collections.nCopies(1024, "{}") + "}");

    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
    rig.awaitLog("over 1,024 names and values");
  }

  private Admission admit(Handshake handshake) throws InterruptedException {
    if (handshake.auth().containsKey("name")) {
      asked.add(handshake.auth().get("name"));
      unstuck.await();
    }
    return Admission.accept();
  }

  private void jam() throws IOException {
    knock("first", "");
    eventually(() -> assertThat(asked).containsExactly("first"));
  }

  private RawClient knock(String name, String token) throws IOException {
    RawClient client = rig.open(WEBSOCKET);
    client.send("40{\"name\":\"" + name + "\",\"token\":\"" + token + "\"}");
    return client;
  }
}
