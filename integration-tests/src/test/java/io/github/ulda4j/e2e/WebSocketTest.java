package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What only a WebSocket can get wrong. */
class WebSocketTest {
  private static final int FIN = RawWebSocket.FIN;
  private static final int TEXT = RawWebSocket.TEXT;

  @RegisterExtension final Rig rig = new Rig();

  static Stream<Named<byte[]>> malformedFrames() {
    return Stream.of(
        Named.of("no mask", new byte[] {(byte) (FIN | TEXT), 1, '6'}),
        Named.of("the compression bit", RawWebSocket.frame(FIN | 0x40 | TEXT, "6")),
        Named.of("an unknown opcode", RawWebSocket.frame(FIN | 3, "6")),
        Named.of("a continuation of nothing", RawWebSocket.frame(FIN, "6")),
        Named.of(
            "a message inside a message",
            ByteBuffer.allocate(14)
                .put(RawWebSocket.frame(TEXT, "4"))
                .put(RawWebSocket.frame(FIN | TEXT, "6"))
                .array()),
        Named.of("a fragmented ping", RawWebSocket.frame(RawWebSocket.PING, "")),
        Named.of("a long ping", RawWebSocket.frame(FIN | RawWebSocket.PING, "x".repeat(126))),
        Named.of("half a close code", RawWebSocket.frame(FIN | RawWebSocket.CLOSE, "x")),
        Named.of("a length of 2^62", RawWebSocket.frame(FIN | TEXT, 1L << 62, new byte[1])),
        Named.of("a negative length", RawWebSocket.frame(FIN | TEXT, -2, new byte[1])));
  }

  @ParameterizedTest
  @MethodSource("malformedFrames")
  void aMalformedFrameClosesTheConnection(byte[] frame) throws Exception {
    RawWebSocket client = rig.webSocket();
    client.socket.write(frame).awaitEnd();

    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
  }

  @Test
  void aMessageMayComeInFragmentsWithPingsBetweenThem() throws Exception {
    RawWebSocket client = rig.webSocket();
    // The cut falls inside the two bytes of a character.
    client.socket.write(RawWebSocket.frame(TEXT, "420[\"\u00c3"));
    client.socket.write(RawWebSocket.frame(FIN | RawWebSocket.PING, "here"));
    client.socket.write(RawWebSocket.frame(0, ""));
    client.socket.write(RawWebSocket.frame(FIN, "\u00a9\",{}]"));

    assertThat(client.receive()).isEqualTo("pong here");
    assertThat(client.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
  }

  @Test
  void fragmentsCountTogetherTowardTheFrameLimit() throws Exception {
    RawWebSocket client = rig.with(Limit.FRAME_BYTES, 1000).webSocket();
    client.socket.write(RawWebSocket.frame(TEXT, "4".repeat(600)));
    client.socket.write(RawWebSocket.frame(0, "4".repeat(401))).awaitEnd();

    rig.awaitCloses(CloseReason.FRAME_TOO_LARGE);
  }

  @Test
  void compressionIsNeverNegotiated() throws Exception {
    String offer = "Sec-WebSocket-Extensions: permessage-deflate; client_max_window_bits";
    for (String query : List.of("", rig.polling().sid())) {
      HttpSocket.Response response = rig.requestWebSocket(query, offer).response;

      assertThat(response.status()).isEqualTo(101);
      assertThat(response.headers()).doesNotContainKey("sec-websocket-extensions");
    }
  }

  @Test
  void aClientThatNeverStopsSendingDoesNotKeepOthersWaiting() throws Exception {
    RawWebSocket flooder = rig.webSocket();
    byte[] withoutCallbacks =
        RawWebSocket.encode(Collections.nCopies(50_000, "42[\"e\",{}]").toArray());
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger bursts = new AtomicInteger();
    Future<?> flood =
        rig.inBackground(
            () -> {
              while (!done.get()) {
                flooder.socket.write(withoutCallbacks);
                bursts.incrementAndGet();
              }
            });

    try {
      eventually(() -> assertThat(bursts).hasPositiveValue());
      RawClient other = rig.webSocket();
      for (int i = 0; i < 5; i++) {
        other.hello();
      }
    } finally {
      done.set(true);
    }
    flooder.close();
    outcome(flood);
  }
}
