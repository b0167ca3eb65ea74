package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Transport;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.jetty.server.ForwardedRequestCustomizer;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whose word a mounted server takes for a client's address. */
class ProxiesTest {
  private static final int CONNECTIONS = 18;

  @RegisterExtension final Host host = new Host();

  private final UldaServerBuilder ulda = Host.ulda().limit(Limit.CONNECTIONS, CONNECTIONS);

  @Test
  void aHeaderGainsAClientNothingByDefault() {
    startAndFill();
    assertThatThrownBy(() -> connectFrom("192.0.2.2"))
        .isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void theHostsOwnCustomizerTellsClientsApart() {
    host.jetty
        .getConnectors()[0]
        .getConnectionFactory(HttpConnectionFactory.class)
        .getHttpConfiguration()
        .addCustomizer(new ForwardedRequestCustomizer());
    startAndFill();
    assertThatThrownBy(() -> connectFrom("192.0.2.1"))
        .isInstanceOf(ConnectionRefusedException.class);
    connectFrom("192.0.2.2");
  }

  @Test
  void thePolicySeesTheAddressThatATrustedProxyReports() {
    AtomicReference<SocketAddress> seen = new AtomicReference<>();
    ulda.trustedProxies("127.0.0.0/8")
        .connectionPolicy(
            handshake -> {
              seen.set(handshake.remoteAddress());
              return Admission.accept();
            });
    host.start(ulda.build().handler());
    connectFrom("192.0.2.1");
    assertThat(seen).hasValue(new InetSocketAddress("192.0.2.1", 0));
  }

  private void startAndFill() {
    host.start(ulda.build().handler());
    for (int i = 0; i < CONNECTIONS; i++) {
      connectFrom("192.0.2.1");
    }
  }

  private void connectFrom(String address) {
    host.connect(host.client("/").transport(Transport.WEBSOCKET).header("X-Forwarded-For", address))
        .hello();
  }
}
