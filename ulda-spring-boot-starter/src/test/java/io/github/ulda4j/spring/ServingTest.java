package io.github.ulda4j.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

@ExtendWith(OutputCaptureExtension.class)
class ServingTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  @Test
  void theseTestsRunOnTheSpringBootThatTheBuildNames() {
    assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("expected.boot"));
  }

  @Test
  void withNoBeanOrPropertyItStoresRecordsInTheApplicationsDataSource() {
    application.start();

    try (UldaClient client = application.client().transport(Transport.UPGRADE).connect()) {
      OwnedRecord note = client.create(OwnedRecord.random());
      client.awaitUpgrade();
      client.update(note.advance());

      assertThat(client.read(note.id())).containsExactly(note.current());
    }
    assertThat(application.database.count("ulda_resources WHERE version = 1")).isOne();
  }

  @Test
  void theServerAndTheTestkitWorkOnTheOrgJsonOfSpringBootsTestStarter() {
    assertThat(JSONObject.class.getProtectionDomain().getCodeSource().getLocation().getPath())
        .contains("android-json");
    application.start();

    try (UldaClient writer = application.client().transport(Transport.POLLING).connect();
        UldaClient watcher = application.client().connect()) {
      OwnedRecord note = writer.create(OwnedRecord.random());
      watcher.read(note.id());
      writer.update(note.advance());

      assertThat(watcher.awaitChange().updated()).containsExactly(note.current());
      assertThat(List.of(writer.call(Command.hello()), writer.call(Command.raw("ulda:read", 1))))
          .containsExactly(Reply.OK, Reply.refused(ErrorCode.INVALID_REQUEST));
    }
  }

  static class NeedsNestedAuth {
    @Bean
    ConnectionPolicy policy() {
      return handshake ->
          Map.of("roles", List.of("editor")).equals(handshake.auth().get("claims"))
              ? Admission.accept()
              : Admission.refuse("no such claims");
    }
  }

  @Test
  void mapsAndListsInTheAuthObjectArriveWholeOnThatOrgJson() {
    application.with(NeedsNestedAuth.class).start();

    try (UldaClient client =
        application.client().auth("claims", Map.of("roles", List.of("editor"))).connect()) {
      assertThat(client.call(Command.hello())).isEqualTo(Reply.OK);
    }
  }

  @Test
  void springSecuritysUserIsThePrincipal() {
    application.start();

    try (UldaClient ann = application.user("ann").connect();
        UldaClient bob = application.user("bob").connect()) {
      assertThat(
              application.bean(UldaServer.class).disconnect(user -> user.getName().equals("ann")))
          .isOne();
      ann.awaitDisconnect();
      bob.hello();
    }
    assertThatThrownBy(application.client().header("Authorization", "Basic YW5uOndyb25n")::connect)
        .isInstanceOf(ConnectionRefusedException.class);
  }

  @ParameterizedTest
  @EnumSource(names = {"WEBSOCKET", "POLLING"})
  void aWriteInFlightIsAnsweredWhenTheApplicationCloses(Transport transport) throws Exception {
    application.start();
    UldaServer server = application.bean(UldaServer.class);
    try (UldaClient client = application.client().transport(transport).connect();
        UldaClient probe = application.client().transport(Transport.POLLING).connect();
        Connection blocker = application.database.dataSource().getConnection()) {
      OwnedRecord note = client.create(OwnedRecord.random());
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("SELECT FROM ulda_resources FOR UPDATE");
      CompletableFuture<Reply> reply = client.send(Command.update(List.of(note.advance())));
      await().until(() -> server.usage().get(Limit.PENDING_COMMANDS).used() == 1);

      CompletableFuture<Void> closing = CompletableFuture.runAsync(application.context()::close);
      await().until(() -> probe.call(Command.hello()).equals(Reply.refused(ErrorCode.NOT_READY)));
      blocker.rollback();

      assertThat(reply.get(30, SECONDS)).isEqualTo(Reply.OK);
      closing.get(30, SECONDS);
    }
  }

  @Test
  void onTomcatTheStartFailsAndSaysWhatToExclude(CapturedOutput log) {
    assertThatThrownBy(application.onTomcat()::start)
        .rootCause()
        .hasMessageContaining("TomcatServletWebServerFactory");

    assertThat(log).containsSubsequence("Action:", "Exclude spring-boot-starter-tomcat");
  }

  @Test
  void whenItIsDisabledEvenTomcatStartsAndNoTableIsMade() {
    application.onTomcat().start("ulda.enabled=false");

    assertThat(application.context().getBeansOfType(UldaServer.class)).isEmpty();
    assertThat(application.database.query("SELECT to_regclass('ulda_resources')")).isNull();
  }
}
