package io.github.ulda4j.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OriginsTest {
  private static final String POLLING = "GET /socket.io/?EIO=4&transport=polling";
  private static final String WEBSOCKET = "GET /socket.io/?EIO=4&transport=websocket";
  private static final String PREFLIGHT = "OPTIONS /socket.io/?EIO=4&transport=polling";
  private static final String UPGRADE =
      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
          + "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
  private static final String ALLOW_ORIGIN = "Access-Control-Allow-Origin";
  private static final String ALLOW_CREDENTIALS = "Access-Control-Allow-Credentials";

  @RegisterExtension final Host host = new Host();
  private UldaServer ulda;

  private void start(String... origins) {
    ulda = Host.ulda().allowedOrigins(origins).build();
    host.start(ulda.handler());
  }

  @AfterEach
  void dropTheHandshakesThatWereLeftOpen() {
    ulda.closeNow();
  }

  /** Returns the response's headers, and its code as "status". The JDK's client cannot set Host. */
  private Map<String, String> ask(String request, String... headers) throws IOException {
    try (Socket socket = new Socket("127.0.0.1", host.uri("").getPort())) {
      socket.setSoTimeout(30_000);
      String head = request + " HTTP/1.1\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
      socket.getOutputStream().write(head.getBytes(UTF_8));
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      Map<String, String> answer = new HashMap<>(Map.of("status", in.readLine().split(" ")[1]));
      in.lines()
          .takeWhile(line -> !line.isEmpty())
          .map(line -> line.split(": ", 2))
          .forEach(field -> answer.merge(field[0], field[1], (a, b) -> a + ", " + b));
      return answer;
    }
  }

  @ParameterizedTest
  @CsvSource({
    "http://app.test:8080,  app.test:8080, Accept: */*,                true",
    "https://app.test,      app.test,      Accept: */*,                true",
    "https://app.test,      APP.test:443,  X-Forwarded-Proto: https,   true",
    "https://app.test:8443, app.test:8443, X-Forwarded-Proto: https,   true",
    "https://app.test,      backend:3000,  X-Forwarded-Host: app.test, true",
    "http://[::1]:3000,     [::1]:3000,    Accept: */*,                true",
    "ws://app.test:8080,    app.test:8080, Accept: */*,                true",
    "wss://app.test,        app.test:443,  X-Forwarded-Proto: https,   true",
    "http://app.test:80/,   app.test,      Accept: */*,                true",
    "http://::1:43000,      [::1]:43000,   Accept: */*,                true",
    "http://cafe:8080,      app.test,      Accept: */*,                false",
    "http://[::2]:3000,     [::1]:3000,    Accept: */*,                false",
    "ws://other.test,       app.test,      Accept: */*,                false",
    "file://,               app.test,      Accept: */*,                false",
    "http://app.test,       app.test,      X-Forwarded-Proto: https,   false",
    "https://app.test,      backend:3000,  X-Forwarded-Proto: https,   false",
    "https://app.test:8443, app.test,      X-Forwarded-Proto: https,   false",
    "https://other.test,    app.test,      Accept: */*,                false",
    "https://app.test.other.test, app.test, Accept: */*,               false",
    "null,                  app.test,      Accept: */*,                false"
  })
  void byDefaultOnlyItsOwnPagesMayConnectEvenBehindAProxy(
      String origin, String authority, String header, boolean admitted) throws IOException {
    start();
    String headers = "Origin: " + origin + "\r\nHost: " + authority + "\r\n" + header;

    assertThat(ask(POLLING, headers))
        .containsEntry("status", admitted ? "200" : "403")
        .doesNotContainKey(ALLOW_ORIGIN);
    assertThat(ask(WEBSOCKET, headers, UPGRADE)).containsEntry("status", admitted ? "101" : "403");
  }

  @Test
  void aListedOriginGetsCorsAnswersWithCredentials() throws IOException {
    start(" HTTPS://Page.test:443/ ");
    String page = "Host: api.test\r\nOrigin: https://page.test";
    Map<String, String> allowed =
        Map.of(ALLOW_ORIGIN, "https://page.test", ALLOW_CREDENTIALS, "true");

    assertThat(ask(POLLING, page))
        .containsAllEntriesOf(allowed)
        .containsEntry("status", "200")
        .containsEntry("Vary", "Origin");
    assertThat(ask(POLLING + "&sid=gone", page))
        .containsAllEntriesOf(allowed)
        .containsEntry("status", "400");
    assertThat(
            ask(
                PREFLIGHT,
                page,
                "Access-Control-Request-Method: POST",
                "Access-Control-Request-Headers: authorization"))
        .containsAllEntriesOf(allowed)
        .containsEntry("status", "204")
        .containsEntry("Access-Control-Allow-Methods", "GET, POST")
        .containsEntry("Access-Control-Allow-Headers", "authorization");
    assertThat(ask(PREFLIGHT, page, "Access-Control-Request-Method: POST"))
        .containsEntry("status", "204");
    assertThat(ask(WEBSOCKET, page, UPGRADE)).containsEntry("status", "101");
    assertThat(ask(PREFLIGHT, "Host: api.test", "Origin: http://page.test"))
        .containsEntry("status", "403")
        .doesNotContainKey(ALLOW_ORIGIN);
  }

  @Test
  void aWildcardAdmitsAnyOriginButNotItsCredentials() throws IOException {
    start("*");

    assertThat(ask(POLLING, "Host: api.test", "Origin: https://page.test"))
        .containsEntry("status", "200")
        .containsEntry(ALLOW_ORIGIN, "*")
        .doesNotContainKey(ALLOW_CREDENTIALS);
  }

  @ParameterizedTest
  @CsvSource({
    "file://,           null",
    "file://,           file://",
    "null,              file://",
    "moz-extension://*, moz-extension://0b7c5f0e-8f0d-4c55-9d5e-3f1b6a2c7d11"
  })
  void localFilesAndExtensionsCanBeListedButGetNoCredentials(String entry, String origin)
      throws IOException {
    start(entry);
    String page = "Host: api.test\r\nOrigin: " + origin;

    assertThat(ask(POLLING, page))
        .containsEntry("status", "200")
        .containsEntry(ALLOW_ORIGIN, "*")
        .doesNotContainKey(ALLOW_CREDENTIALS);
    assertThat(ask(WEBSOCKET, page, UPGRADE)).containsEntry("status", "101");
    assertThat(ask(POLLING, "Host: api.test", "Origin: https://page.test"))
        .containsEntry("status", "403");
  }

  @ParameterizedTest
  @CsvSource({
    "chrome-extension://abcdefghijklmnopabcdefghijklmnop",
    "safari-web-extension://0B7C5F0E-8F0D-4C55-9D5E-3F1B6A2C7D11",
    "capacitor://localhost"
  })
  void oneExtensionOrAppCanBeListedWithCredentials(String origin) throws IOException {
    start(origin);

    assertThat(ask(POLLING, "Host: api.test", "Origin: " + origin))
        .containsEntry(ALLOW_ORIGIN, origin)
        .containsEntry(ALLOW_CREDENTIALS, "true");
  }

  @Test
  void aWildcardDoesNotLendAUsersCookiesToAnyPage() {
    ulda =
        Host.ulda()
            .allowedOrigins("*", "https://page.test")
            .connectionPolicy(
                handshake ->
                    handshake.cookie("login").isPresent()
                            || handshake.header("Cookie").isPresent()
                            || handshake.header("Authorization").isPresent()
                        ? Admission.accept()
                        : Admission.refuse("Log in"))
            .build();
    host.start(ulda.handler());
    Function<String, ClientBuilder> page =
        origin ->
            host.client("")
                .header("Origin", origin)
                .header("Cookie", "login=ann")
                .header("Authorization", "Basic YW5u");

    assertThatThrownBy(page.apply("https://other.test")::connect).hasMessage("Log in");
    host.connect(page.apply("https://page.test")).hello();
    host.connect(page.apply(host.uri("").toString())).hello();
  }
}
