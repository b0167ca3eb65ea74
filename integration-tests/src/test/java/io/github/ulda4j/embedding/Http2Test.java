package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.http2.server.HTTP2CServerConnectionFactory;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.ServerConnector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Where a host offers HTTP/2, browsers use it for polling and for WebSockets too. */
@ParameterizedClass
@EnumSource(Transport.class)
class Http2Test {
  @RegisterExtension final Host host = new Host();
  @Parameter Transport transport;

  private final ServerConnector connector =
      new ServerConnector(host.jetty, new HTTP2CServerConnectionFactory(new HttpConfiguration()));
  private UldaServer ulda;
  private Http2Gateway gateway;

  @AfterEach
  void closeGateway() throws IOException {
    gateway.close();
  }

  @Test
  void pipelinedAndLargePacketsArrive() throws Exception {
    start(Host.ulda());
    UldaClient client = connect(client());
    UldaClient watcher = connect(client());
    OwnedRecord record = client.create(OwnedRecord.random(16));
    watcher.read(record.id());

    List<Future<Reply>> replies = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      byte[] payload = new byte[i % 50 == 0 ? 200_000 : i];
      replies.add(client.send(Command.update(List.of(record.advance(payload)))));
    }
    for (Future<Reply> reply : replies) {
      assertThat(reply.get(30, SECONDS)).isEqualTo(Reply.OK);
    }
    assertThat(watcher.drainChanges()).hasSize(200);

    client.update(record.advance(new byte[5 << 20]));
    assertThat(client.readLarge(record.id())).isEqualTo(record.current());
  }

  @Test
  void theLoginOfAServletContextGuardsIt() throws Exception {
    ulda = Host.ulda().build();
    ServletContextHandler context = (ServletContextHandler) new Ee10Test().withBasicLogin("/*");
    context.insertHandler(ulda.handler());
    start(context);

    assertThatThrownBy(client()::connect).isInstanceOf(ConnectionRefusedException.class);
    UldaClient ann = connect(client().header("Authorization", HostLoginContract.ANN));
    ann.hello();
    assertThat(ulda.disconnect(user -> user.getName().equals("ann"))).isEqualTo(1);
    ann.awaitDisconnect();
  }

  @Test
  void aPageOfAnotherOriginIsRefused() throws Exception {
    start(Host.ulda());

    assertThatThrownBy(client().header("Origin", "http://other.example")::connect)
        .isInstanceOf(ConnectionRefusedException.class);
    connect(client().header("Origin", gateway.uri().toString())).hello();
  }

  @Test
  void aClientThatLeavesOrIsDroppedTakesOnlyItsOwnStreams() throws Exception {
    start(
        Host.ulda()
            .connectionPolicy(
                handshake -> Admission.accept(() -> "" + handshake.auth().get("name"))));
    String cookie = "padding=" + "x".repeat(5000);
    UldaClient staying = connect(client().auth("name", "ann"));
    UldaClient leaving = connect(client().auth("name", "bob").header("Cookie", cookie));
    UldaClient dropped = connect(client().auth("name", "eve").header("Cookie", cookie));

    leaving.close();
    ulda.disconnect(user -> user.getName().equals("eve"));

    dropped.awaitDisconnect();
    await().until(() -> ulda.usage().get(Limit.CONNECTIONS).used() == 1);
    await().until(() -> ulda.usage().get(Limit.HEADER_BYTES).used() == 0);
    await().until(() -> gateway.openStreams() == 1);
    staying.hello();
  }

  @Test
  void theConnectorsIdleTimeoutEndsNoConnection() throws Exception {
    connector.setIdleTimeout(500);
    start(Host.ulda());
    UldaClient client = connect(client());

    await().during(Duration.ofMillis(1500)).until(client::isConnected);

    client.hello();
  }

  @Test
  void closingTheServerEndsItsStreams() throws Exception {
    start(Host.ulda());
    UldaClient client = connect(client());

    ulda.close();

    client.awaitDisconnect();
    await().until(() -> gateway.openStreams() == 0);
  }

  private void start(UldaServerBuilder builder) throws IOException {
    ulda = builder.build();
    start(ulda.handler());
  }

  private void start(Handler handler) throws IOException {
    connector.setHost("127.0.0.1");
    host.jetty.setConnectors(new Connector[] {connector});
    host.start(handler);
    gateway = new Http2Gateway(host.uri(""));
  }

  private ClientBuilder client() {
    return UldaClient.builder(gateway.uri()).transport(transport);
  }

  private UldaClient connect(ClientBuilder builder) {
    UldaClient client = host.connect(builder);
    if (transport == Transport.UPGRADE) {
      client.awaitUpgrade();
    }
    return client;
  }
}
