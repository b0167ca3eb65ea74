package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UldaClientTest {
  private final FaultyStorage storage = FaultyStorage.wrap(new InMemoryStorage());

  @RegisterExtension
  final UldaServerExtension ulda = new UldaServerExtension(server -> server.storage(storage));

  @ParameterizedTest
  @EnumSource
  void itsPathHeadersAndAuthReachTheServer(Transport transport) {
    CompletableFuture<Handshake> seen = new CompletableFuture<>();
    ulda.start(
        server ->
            server
                .path("/app/io")
                .connectionPolicy(
                    handshake -> {
                      seen.complete(handshake);
                      return Admission.accept();
                    }));

    ulda.client()
        .transport(transport)
        .path("app/io")
        .header("X-Team", "blue")
        .auth("token", "t")
        .connect();

    assertThat(seen.join().header("x-team")).contains("blue");
    assertThat(seen.join().header("upgrade").isPresent())
        .isEqualTo(transport == Transport.WEBSOCKET);
    assertThat(seen.join().auth())
        .containsOnlyKeys("token", "uldaTransfer")
        .containsEntry("token", "t");
  }

  @Test
  void thePathOfAnAddressIsTheContextPath() {
    ulda.start(server -> server.path("/app/socket.io"));

    for (String path : List.of("/app", "/app/")) {
      try (UldaClient client = UldaClient.builder(ulda.uri().resolve(path)).connect()) {
        assertThat(client.call(Command.hello())).isEqualTo(Reply.OK);
      }
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> UldaClient.builder(URI.create("localhost:8080")))
        .withMessageContaining("http://host:port");
  }

  @Test
  void anUpgradingClientEndsUpOnItsWebSocket() {
    UldaClient client = ulda.client().transport(Transport.UPGRADE).connect();

    client.awaitUpgrade();

    assertThat(client.call(Command.hello())).isEqualTo(Reply.OK);
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedConnectionSaysWhy(Transport transport) {
    ulda.start(server -> server.connectionPolicy(handshake -> Admission.refuse("log in first")));
    ClientBuilder client = ulda.client().transport(transport);

    assertThatExceptionOfType(ConnectionRefusedException.class)
        .isThrownBy(client::connect)
        .withMessage("log in first");
    assertThatExceptionOfType(ConnectionRefusedException.class)
        .isThrownBy(client.path("/elsewhere")::connect)
        .withMessageContaining("404");
  }

  @ParameterizedTest
  @EnumSource
  void aWriteOfUnknownOutcomeIsUnansweredAndNotRefused(Transport transport) {
    UldaClient client = ulda.client().transport(transport).connect();
    OwnedRecord record = client.create(OwnedRecord.random());
    storage.after(Call.APPLY).failOnce(new IOException("the reply was lost"));

    Reply reply = client.call(Command.update(List.of(record.advance())));

    assertThat(reply).isEqualTo(Reply.UNANSWERED);
    assertThat(reply.error()).isEmpty();
    assertThat(client.isConnected()).isFalse();
    assertThat(client.call(Command.hello())).isEqualTo(Reply.UNANSWERED);
    assertThat(ulda.connect().read(record.id())).containsExactly(record.current());
  }

  @Test
  void aMethodThatExpectsSuccessNamesTheRefusal() {
    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(() -> ulda.connect().read(1))
        .withMessageEndingWith("refused with not_found");
  }

  @Test
  void silenceOnALiveConnectionFailsTheTest() {
    UldaClient client = ulda.client().timeout(Duration.ofSeconds(2)).connect();
    try (Fault held = storage.before(Call.READ).hold()) {
      assertThatExceptionOfType(AssertionError.class)
          .isThrownBy(() -> client.call(Command.read(1)))
          .withMessageContaining("the reply to ulda:read");
      held.awaitHits(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anAbortEndsWhatIsWaitingAndTheServerFinishesTheWrite(Transport transport) {
    UldaClient client = ulda.client().transport(transport).connect();
    OwnedRecord record = client.create(OwnedRecord.random());
    try (Fault held = storage.before(Call.APPLY).hold()) {
      CompletableFuture<Reply> reply = client.send(Command.update(List.of(record.advance())));
      held.awaitHits(1);

      client.abort();

      assertThat(reply).isCompletedWithValue(Reply.UNANSWERED);
    }
    assertThat(ulda.connect().read(record.id())).containsExactly(record.current());
  }

  @Test
  void aDroppedClientCannotShowThatNothingWasSentButKeepsWhatCame() {
    UldaClient author = ulda.connect();
    UldaClient watcher = ulda.connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    watcher.read(record.id());
    author.update(record.advance());
    watcher.hello();

    watcher.abort();

    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(watcher::drainChanges)
        .withMessageContaining("disconnected");
    assertThat(watcher.takeChanges()).containsExactly(Notification.of(record.current()));
  }

  @Test
  void moreCanBePipelinedThanAWebSocketOfOkHttpWillQueue() {
    UldaClient client = ulda.connect();
    OwnedRecord record = client.create(OwnedRecord.random());
    byte[] payload = Rows.bytes(1 << 20);
    List<CompletableFuture<Reply>> replies;
    try (Fault held = storage.before(Call.APPLY).hold()) {
      replies =
          Stream.generate(() -> client.send(Command.update(List.of(record.advance(payload)))))
              .limit(48)
              .toList();
      held.awaitHits(1);
      ulda.connect().hello(); // All clients share one thread, so the updates have passed it.
    }

    assertThat(replies).extracting(CompletableFuture::join).containsOnly(Reply.OK);
  }

  @Test
  void hundredsOfClientsWorkAtOnce() {
    UldaClient author = ulda.connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    List<UldaClient> watchers =
        IntStream.range(0, 300)
            .mapToObj(i -> ulda.client().transport(Transport.values()[i % 3]).connect())
            .toList();
    watchers.forEach(watcher -> watcher.read(record.id()));

    author.update(record.advance());

    assertThat(watchers)
        .extracting(UldaClient::awaitChange)
        .containsOnly(Notification.of(record.current()));
  }

  @Test
  void aJvmEndsByItselfOnceItsClientsAreClosed() throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName(),
                ulda.uri().toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      // OkHttp's own threads would linger for a minute.
      assertThat(process.waitFor(45, TimeUnit.SECONDS)).isTrue();
      assertThat(process.exitValue()).isZero();
    } finally {
      process.destroyForcibly();
    }
  }

  static final class Program {
    public static void main(String[] args) {
      for (Transport transport : Transport.values()) {
        try (UldaClient client =
            UldaClient.builder(URI.create(args[0])).transport(transport).connect()) {
          client.hello();
        }
      }
    }
  }
}
