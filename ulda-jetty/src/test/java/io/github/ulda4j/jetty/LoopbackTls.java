package io.github.ulda4j.jetty;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** Adds https to a running server, with a new certificate that this JVM trusts until the close. */
final class LoopbackTls implements AutoCloseable {
  private final SSLSocketFactory original = HttpsURLConnection.getDefaultSSLSocketFactory();
  private final ServerConnector connector;

  LoopbackTls(Server server, Path directory) throws Exception {
    String keys = directory.resolve("keys.p12").toString();
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Process generation =
        new ProcessBuilder(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-ext",
                "san=ip:127.0.0.1",
                "-storepass",
                "password",
                "-keystore",
                keys)
            .start();
    assertThat(generation.waitFor()).isZero();
    SslContextFactory.Server tls = new SslContextFactory.Server();
    tls.setKeyStorePath(keys);
    tls.setKeyStorePassword("password");
    connector = new ServerConnector(server, tls);
    connector.setHost("127.0.0.1");
    server.addConnector(connector);
    connector.start();
    HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSslContext().getSocketFactory());
  }

  URI url() {
    return URI.create("https://127.0.0.1:" + connector.getLocalPort() + "/");
  }

  @Override
  public void close() {
    HttpsURLConnection.setDefaultSSLSocketFactory(original);
  }
}
