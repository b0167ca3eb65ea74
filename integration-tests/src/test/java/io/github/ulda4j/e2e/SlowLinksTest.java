package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.SlowDeadlines.ROOMY_MILLIS;
import static io.github.ulda4j.e2e.SlowDeadlines.onBothAtOnce;
import static io.github.ulda4j.e2e.SlowDeadlines.pace;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Clients whose bytes move slowly, or wait in the buffers of a proxy. */
class SlowLinksTest {
  private static final int SLOWEST_BYTES_PER_SECOND = 20_000;
  private static final int LARGEST_FRAME = 1_100_000;

  @RegisterExtension final Rig rig = new Rig();

  /** A client's timer runs from ping to ping, and may have run for an interval before a backlog. */
  @OnBothTransports
  void pingsLieCloseEnoughInABacklogForTheSlowestLink(Transport transport) throws Exception {
    OwnedRecord watched = rig.stored();
    List<OwnedRecord> large = Stream.generate(() -> rig.stored(LARGEST_FRAME)).limit(7).toList();
    RawClient client = rig.raw(transport);
    client.watch(watched);
    UldaClient writer = rig.client();
    for (int i = 0; i < 30; i++) {
      writer.update(watched.advance(new byte[100_000]));
    }
    client.send(Packets.command(1, "read", large));

    long sincePing = 0;
    long longest = 0;
    for (int largeFrames = 0; largeFrames < large.size(); ) {
      boolean pinged = false;
      for (Object frame : nextVisible(client)) {
        int length = frame instanceof byte[] binary ? binary.length : ((String) frame).length();
        sincePing += length;
        largeFrames += length == LARGEST_FRAME ? 1 : 0;
        pinged |= frame.equals("2");
      }
      longest = Math.max(longest, sincePing);
      sincePing = pinged ? 0 : sincePing;
    }

    long millisInBase64 = longest * 4 / 3 * 1000 / SLOWEST_BYTES_PER_SECOND;
    assertThat(millisInBase64).isLessThan(client.handshake.getLong("pingTimeout"));
  }

  /** A polling client sees nothing of a response until it has ended. */
  private static List<Object> nextVisible(RawClient client) throws IOException {
    List<Object> frames = new ArrayList<>(List.of(client.receive()));
    if (client instanceof RawPolling polling) {
      frames.addAll(polling.takeReceived());
    }
    return frames;
  }

  @Test
  void aPacketThatKeepsGrowingMayTakeLongerThanItsDeadline() throws Exception {
    rig.with(Timeout.ASSEMBLY, ROOMY_MILLIS);

    onBothAtOnce(
        rig,
        transport -> {
          RawClient client = rig.raw(transport);
          client.send(Packets.announcing(18));
          for (int i = 0; i < 18; i++) {
            pace(ROOMY_MILLIS / 12);
            client.send(new byte[200_000]);
          }
          assertThat(client.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
        });
  }

  @Test
  void aHeaderWaitsLongerForThePostOfItsAttachmentsButNotForEver() throws Exception {
    rig.with(Timeout.ASSEMBLY, 800);
    RawPolling behindProxy = rig.polling();
    RawPolling neverSends = rig.polling();
    for (RawPolling client : List.of(behindProxy, neverSends)) {
      client.send(Packets.announcing(1));
      client.postStatus();
    }
    RawClient ordinary = rig.webSocket();
    ordinary.send(Packets.announcing(1));
    assertThat(ordinary.rest()).isEmpty();

    behindProxy.send(new byte[200_000]);

    assertThat(behindProxy.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
    rig.awaitCloses(CloseReason.ASSEMBLY_TIMEOUT, CloseReason.ASSEMBLY_TIMEOUT);
  }

  /** The test reads ahead as a proxy would, and then takes nothing while its pongs come slowly. */
  @Test
  void pongsShowProgressWhileAProxysBufferIsFull() throws Exception {
    rig.with(Timeout.OUTPUT_STALL, ROOMY_MILLIS);
    OwnedRecord record = rig.stored(1_000_000);

    onBothAtOnce(
        rig,
        transport -> {
          RawClient client = rig.raw(transport);
          client.answersPings = false;
          client.send(Packets.commands(32, "read", i -> List.of(record)));
          for (int i = 0; i < 20; i++) {
            client.ack(i);
          }
          for (int pong = 0; pong < 18; pong++) {
            pace(ROOMY_MILLIS / 12);
            client.send("3");
          }
          for (int i = 20; i < 32; i++) {
            assertThat(client.ack(i)).startsWith("{\"ok\":true");
          }
        });
  }

  @OnBothTransports
  void pongsThatAnswerNoPingShowNoProgress(Transport transport) throws Exception {
    OwnedRecord record = rig.stored(1_000_000);
    RawClient client = rig.with(Timeout.OUTPUT_STALL, 300).raw(transport);
    client.send(Packets.commands(16, "read", i -> List.of(record)));

    eventually(
        () -> {
          client.send("3");
          assertThat(rig.closes()).containsExactly(CloseReason.OUTPUT_STALLED);
        });
  }

  @Test
  void outputThatIsTakenInATrickleRunsOut() throws Exception {
    rig.with(Timeout.OUTPUT_STALL, ROOMY_MILLIS);
    RawPolling client = rig.pollingLikePython();
    client.send(Packets.commands(3000, "hello", i -> Map.of()));

    for (int reply = 0; reply < 3000 && client.receive() != null; reply++) {
      pace(5);
    }

    rig.awaitCloses(CloseReason.OUTPUT_STALLED);
  }

  /** Its pongs wait behind a POST that a proxy passes on only when it is whole. */
  @Test
  void aClientThatKeepsPollingIsAlive() throws Exception {
    RawPolling client =
        rig.with(Timeout.PING_INTERVAL, 100).with(Timeout.PING_TIMEOUT, ROOMY_MILLIS).polling();

    for (long end = System.nanoTime() + ROOMY_MILLIS * 1_500_000L; System.nanoTime() - end < 0; ) {
      assertThat(client.receive()).isEqualTo("2");
    }

    client.hello();
  }
}
