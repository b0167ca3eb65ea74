package io.github.ulda4j.e2e;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.testkit.Transport;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LoginExpiryTest {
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
}
