package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** TLS keeps bytes of its own that the selector does not see, and none may be left unread. */
class TlsTest {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String PASSWORD = "for-this-test";

  @RegisterExtension final Host host = new Host();

  @Test
  void aWebSocketCarriesPipelinedAndLargePackets(@TempDir Path directory) throws Exception {
    SslContextFactory.Server tls = selfSigned(directory.resolve("keys.p12"));
    ServerConnector connector = new ServerConnector(host.jetty, tls);
    connector.setHost(LOOPBACK);
    host.jetty.setConnectors(new Connector[] {connector});
    host.start(Host.ulda().build().handler());

    // The test's client speaks no TLS, so its bytes go through a tunnel.
    try (ServerSocket entrance = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK));
        Socket secure = tls.getSslContext().getSocketFactory().createSocket()) {
      secure.connect(new InetSocketAddress(LOOPBACK, connector.getLocalPort()));
      new Thread(() -> tunnel(entrance, secure)).start();
      URI uri = URI.create("http://" + LOOPBACK + ":" + entrance.getLocalPort());
      UldaClient client = host.connect(UldaClient.builder(uri).transport(Transport.WEBSOCKET));
      OwnedRecord record = client.create(OwnedRecord.random(16));

      List<Future<Reply>> replies = new ArrayList<>();
      for (int i = 0; i < 500; i++) {
        byte[] payload = new byte[i % 25 == 0 ? 500_000 : i];
        replies.add(client.send(Command.update(List.of(record.advance(payload)))));
      }
      for (Future<Reply> reply : replies) {
        assertThat(reply.get(30, SECONDS)).isEqualTo(Reply.OK);
      }

      client.update(record.advance(new byte[5 << 20]));
      assertThat(client.readLarge(record.id())).isEqualTo(record.current());
    }
  }

  /** The result trusts its own certificate, so it serves the client too. */
  private static SslContextFactory.Server selfSigned(Path keyStore) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=" + LOOPBACK));
    command.addAll(List.of("-ext", "san=ip:" + LOOPBACK));
    command.addAll(List.of("-keystore", keyStore.toString(), "-storepass", PASSWORD));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();

    SslContextFactory.Server tls = new SslContextFactory.Server();
    tls.setKeyStorePath(keyStore.toString());
    tls.setKeyStorePassword(PASSWORD);
    return tls;
  }

  private static void tunnel(ServerSocket entrance, Socket secure) {
    try (Socket plain = entrance.accept()) {
      new Thread(() -> copy(secure, plain)).start();
      copy(plain, secure);
    } catch (IOException ended) {
      // The test has closed the entrance.
    }
  }

  private static void copy(Socket from, Socket to) {
    try {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException ended) {
      // A tunnel that ends too early leaves the client without its replies.
    }
  }
}
