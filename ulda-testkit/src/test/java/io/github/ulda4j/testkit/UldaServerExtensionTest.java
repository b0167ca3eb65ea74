package io.github.ulda4j.testkit;

import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UldaServerExtensionTest {
  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();

  @Test
  void theEndOfATestClosesItsClientsAndLeavesTheNextAFreshServer() {
    UldaServer first = ulda.server();
    UldaClient client = ulda.connect();
    long id = client.create(OwnedRecord.random()).id();

    ulda.finish(Waits.PATIENCE);

    assertThat(client.isConnected()).isFalse();
    assertThat(first.isReady()).isFalse();
    assertThat(ulda.connect().call(Command.read(id))).isEqualTo(Reply.refused(NOT_FOUND));
  }

  @Test
  void aBudgetThatStaysInUseFailsTheTestByName() {
    try (UldaClient unknownToTheExtension = UldaClient.builder(ulda.uri()).connect()) {
      unknownToTheExtension.create(OwnedRecord.random());

      assertThatExceptionOfType(AssertionError.class)
          .isThrownBy(() -> ulda.finish(Duration.ZERO))
          .withMessageContainingAll("CONNECTIONS", "SUBSCRIPTIONS");
      assertThat(unknownToTheExtension.awaitDisconnect()).startsWith("transport");
    }
  }

  @Test
  void aTestCanAddSettingsUntilItUsesTheServer() {
    ulda.start(server -> server.limit(Limit.CONNECTIONS, 3));

    assertThat(ulda.server().usage().get(Limit.CONNECTIONS).limit()).isEqualTo(3);
    assertThatIllegalStateException().isThrownBy(() -> ulda.start(server -> {}));
  }
}
