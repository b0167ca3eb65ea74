package io.github.ulda4j.examples.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AppTest {
  private static final Reply DENIED = Reply.refused(ErrorCode.INVALID_PROOF);
  private static final Reply NOT_FOUND = Reply.refused(ErrorCode.NOT_FOUND);
  private static final Reply OVER_QUOTA = Reply.refused(ErrorCode.TOO_LARGE);
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final int RECORD = 1000;

  private final Server jetty = App.create(0, Map.of("ann", "ann-pw", "bob", "bob-pw"), 10 * RECORD);
  private final List<UldaClient> clients = new ArrayList<>();

  @BeforeEach
  void start() throws Exception {
    jetty.start();
  }

  @AfterEach
  void stop() throws Exception {
    clients.forEach(UldaClient::close);
    jetty.stop();
  }

  @Test
  void thePrintedAddressSaysHowToLogInAndConnect() throws Exception {
    HttpRequest request = HttpRequest.newBuilder(App.homePage(jetty)).build();

    HttpResponse<String> page = HttpClient.newHttpClient().send(request, BodyHandlers.ofString());

    assertThat(page.statusCode()).isEqualTo(200);
    assertThat(page.body()).contains(app() + "account/login", "/app/socket.io/");
  }

  @Test
  void onlyADeviceThatIsLoggedInMayConnect() throws Exception {
    Device laptop = new Device("ann");
    UldaClient leaving = laptop.connect();
    UldaClient staying = new Device("ann").connect();

    laptop.send(account("logout").POST(BodyPublishers.noBody()));

    leaving.awaitDisconnect();
    staying.hello();
    assertThatThrownBy(laptop::connect).hasMessage("Log in first");
    assertThatThrownBy(UldaClient.builder(app())::connect).hasMessage("Log in first");
    assertThat(logIn("user=ann&password=bob-pw").statusCode()).isEqualTo(403);
    assertThat(logIn("user=ann&password=ann-pw&key=none").statusCode()).isEqualTo(400);
  }

  @Test
  void aRecordIsKeptToItsOwner() throws Exception {
    OwnedRecord note = new Device("ann").connect().create(OwnedRecord.random());
    UldaClient bob = new Device("bob").connect();
    Reply absent = bob.call(Command.read(note.id() + 1));

    assertThat(bob.call(Command.read(note.id()))).isEqualTo(absent);
    assertThat(bob.call(Command.delete(List.of(note.deletion())))).isEqualTo(NOT_FOUND);
    assertThat(new Device("ann").connect().read(note.id())).containsExactly(note.current());
  }

  @Test
  void concurrentWritesFillTheQuotaAndNeverOvershootIt() throws Exception {
    Device ann = new Device("ann");
    List<UldaClient> tabs = List.of(ann.connect(), ann.connect(), ann.connect(), ann.connect());

    List<CompletableFuture<Reply>> replies =
        IntStream.range(0, 100)
            .mapToObj(
                i ->
                    tabs.get(i % 4)
                        .send(Command.create(List.of(OwnedRecord.random(1000).current()))))
            .toList();

    assertThat(replies.stream().map(CompletableFuture::join).filter(reply -> !reply.isOk()))
        .hasSize(90)
        .containsOnly(OVER_QUOTA);
    assertThat(ann.usage()).isEqualTo(10 * RECORD);
    assertThat(new Device("bob").connect().create(OwnedRecord.random()).id()).isPositive();
  }

  @Test
  void usageFollowsGrowthRefusalShrinkageAndDeletion() throws Exception {
    Device ann = new Device("ann");
    UldaClient client = ann.connect();
    OwnedRecord note = client.create(OwnedRecord.random(10));

    client.update(note.advance(ann.sign(note, 1000)));
    assertThat(client.call(Command.update(List.of(note.candidate(1, ann.sign(note, 11 * RECORD))))))
        .isEqualTo(OVER_QUOTA);
    client.read(note.id());
    assertThat(ann.usage()).isEqualTo(RECORD);

    client.update(note.advance(ann.sign(note, 100)));
    assertThat(ann.usage()).isEqualTo(100);

    client.delete(note.deletion());
    assertThat(ann.usage()).isZero();
  }

  @Test
  void anUpdateNeedsTheSignatureOfItsDeviceOnItsPayload() throws Exception {
    Device ann = new Device("ann");
    UldaClient client = ann.connect();
    OwnedRecord note = client.create(OwnedRecord.random());
    byte[] altered = ann.sign(note, 100);
    altered[0]++;

    for (byte[] payload : List.of(altered, new Device("ann").sign(note, 100), new byte[3])) {
      assertThat(client.call(Command.update(List.of(note.candidate(1, payload)))))
          .isEqualTo(DENIED);
    }
    client.update(note.advance(ann.sign(note, 100)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "io.micrometer.core.instrument.MeterRegistry",
        "com.nimbusds.jwt.JWT",
        "org.postgresql.Driver",
        "org.eclipse.jetty.ee11.servlet.ServletHolder"
      })
  void allOfThatWorksWithoutTheOptionalLibraries(String name) {
    assertThatThrownBy(() -> Class.forName(name)).isInstanceOf(ClassNotFoundException.class);
  }

  private URI app() {
    return jetty.getURI().resolve("/app/");
  }

  private HttpRequest.Builder account(String route) {
    return HttpRequest.newBuilder(app().resolve("account/" + route));
  }

  private HttpResponse<String> logIn(String form) throws Exception {
    HttpRequest.Builder request =
        account("login").header("Content-Type", "application/x-www-form-urlencoded");
    return HTTP.send(request.POST(BodyPublishers.ofString(form)).build(), BodyHandlers.ofString());
  }

  /** A device that has logged in with a key of its own. */
  private final class Device {
    private final KeyPair keys = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    private final String cookie;

    Device(String user) throws Exception {
      String key = Base64.getEncoder().encodeToString(keys.getPublic().getEncoded());
      String form =
          "user=" + user + "&password=" + user + "-pw&key=" + URLEncoder.encode(key, UTF_8);
      cookie = logIn(form).headers().firstValue("Set-Cookie").orElseThrow().split(";")[0];
    }

    UldaClient connect() {
      UldaClient client = UldaClient.builder(app()).header("Cookie", cookie).connect();
      clients.add(client);
      return client;
    }

    String send(HttpRequest.Builder request) throws Exception {
      return HTTP.send(request.header("Cookie", cookie).build(), BodyHandlers.ofString()).body();
    }

    long usage() throws Exception {
      return Long.parseLong(send(account("usage")));
    }

    /** Returns a payload of that length for the record's next update. */
    byte[] sign(OwnedRecord record, int length) throws Exception {
      byte[] content = new byte[length - 64];
      Signature signature = Signature.getInstance("Ed25519");
      signature.initSign(keys.getPrivate());
      signature.update(ByteBuffer.allocate(Long.BYTES).putLong(record.id()).flip());
      signature.update(record.candidate().witness());
      signature.update(content);
      return ByteBuffer.allocate(length).put(content).put(signature.sign()).array();
    }
  }
}
