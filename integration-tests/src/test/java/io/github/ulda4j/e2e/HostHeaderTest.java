package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** It has no {@link Rig}, because Jetty warns of an IPv6 address without brackets. */
class HostHeaderTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"::1:43000", "fd00:1:2:3:4:5:6:7:3000", "[fe80::1%25en0]:3000", "my_service:3000"})
  void aHostIsTakenAsClientsWriteIt(String host) throws Exception {
    UldaServer server = UldaServer.builder().storage(new InMemoryStorage()).build();
    try (HttpSocket socket = new HttpSocket(server.listen("127.0.0.1", 0).port())) {
      socket.write(
          HttpSocket.head("GET", RawClient.ENDPOINT + "polling").replace("localhost", host));

      assertThat(socket.response().status()).isEqualTo(200);
    } finally {
      server.closeNow();
    }
  }
}
