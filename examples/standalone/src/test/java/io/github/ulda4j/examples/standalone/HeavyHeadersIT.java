package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.Users.logIn;
import static io.github.ulda4j.examples.standalone.Users.serverWithLogin;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Requests that take far more heap than bytes, from clients that never log in. */
class HeavyHeadersIT {
  private static final int SOCKETS = 2000;
  private static final String HOST = " HTTP/1.1\r\nHost: 127.0.0.1\r\n";
  private static final String HEALTH = "GET /health" + HOST;
  private static final String HANDSHAKE = "GET /socket.io/?EIO=4&transport=";
  private static final String TINY_LINES = "a:b\n".repeat(1900);

  enum Kind {
    UNFINISHED(HEALTH + TINY_LINES),
    UNFINISHED_BEHIND_ANOTHER(HEALTH + "\r\n" + HEALTH + TINY_LINES),
    HANDSHAKE_OF_TINY_LINES(HANDSHAKE + "polling" + HOST + names("", ":b\n") + "\r\n"),
    HANDSHAKE_OF_TINY_COOKIES(
        HANDSHAKE + "polling" + HOST + "Cookie: " + names("", "=b;") + "\r\n\r\n"),
    WEBSOCKET_OF_TINY_PARAMETERS(
        HANDSHAKE
            + ("websocket" + names("&", "=b") + HOST)
            + "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            + "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");

    private final String request;

    Kind(String request) {
      this.request = request;
    }

    private static String names(String before, String after) {
      return IntStream.range(0, 2000)
          .mapToObj(i -> before + Integer.toString(i, 36) + after)
          .collect(joining());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCrowdOfThemLeavesMostOfTheHeapFree(Kind kind) throws IOException {
    List<Socket> sockets = new ArrayList<>();
    try (ServerProcess server =
            serverWithLogin("--memory").jvm("-XX:-UseSerialGC", "-XX:+UseG1GC").start();
        UldaClient user = logIn(server, "ann")) {
      OwnedRecord record = user.create(OwnedRecord.random());

      for (int i = 0; i < SOCKETS; i++) {
        Socket socket = new Socket("127.0.0.1", server.port());
        sockets.add(socket);
        socket.getOutputStream().write(kind.request.getBytes(ISO_8859_1));
      }

      try (UldaClient newcomer = logIn(server, "ann")) {
        newcomer.update(record.advance());
      }
      assertThat(user.read(record.id())).containsExactly(record.current());
      // The burst may still be under way. The wait ends before any timeout clears the crowd.
      await()
          .atMost(Duration.ofSeconds(15))
          .untilAsserted(() -> assertThat(server.liveObjectBytes()).isLessThan(36 << 20));
      assertThat(server.log()).doesNotContain("OutOfMemory", "ERROR");
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }
}
