package io.github.ulda4j.examples.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ApplicationTest {
  private final RunningApplication application = new RunningApplication();
  private final TestDatabase database = application.database;

  @AfterEach
  void stop() {
    application.close();
  }

  @Test
  void itStoresRecordsInTheApplicationsDatabaseBesideItsOwnRoutes() throws Exception {
    try (UldaClient client = application.ann().transport(Transport.UPGRADE).connect()) {
      OwnedRecord note = client.create(OwnedRecord.random());
      client.awaitUpgrade();
      client.update(note.advance());

      assertThat(client.read(note.id())).containsExactly(note.current());
      assertThat(database.count("ulda_resources WHERE version = 1")).isEqualTo(1);
      HttpRequest status =
          HttpRequest.newBuilder(application.uri.resolve("status"))
              .header("Authorization", RunningApplication.ANN)
              .build();
      assertThat(HttpClient.newHttpClient().send(status, BodyHandlers.ofString()).body())
          .contains("\"ready\":true", "\"connections\":1");
    }
  }

  @Test
  void writesInFlightAreAnsweredOnBothTransportsWhenTheApplicationCloses() throws Exception {
    UldaServer ulda = application.context.getBean(UldaServer.class);
    try (UldaClient socket = application.ann().connect();
        UldaClient polling = application.ann().transport(Transport.POLLING).connect();
        Connection blocker = database.dataSource().getConnection()) {
      OwnedRecord first = socket.create(OwnedRecord.random());
      OwnedRecord second = polling.create(OwnedRecord.random());
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("SELECT FROM ulda_resources FOR UPDATE");
      CompletableFuture<Reply> overSocket = socket.send(Command.update(List.of(first.advance())));
      CompletableFuture<Reply> overPolling =
          polling.send(Command.update(List.of(second.advance())));
      await().until(() -> ulda.usage().get(Limit.PENDING_COMMANDS).used() == 2);

      CompletableFuture<Void> closing = CompletableFuture.runAsync(application.context::close);
      await().until(() -> polling.call(Command.hello()).equals(Reply.refused(ErrorCode.NOT_READY)));
      blocker.rollback();

      assertThat(overSocket.get(30, SECONDS)).isEqualTo(Reply.OK);
      assertThat(overPolling.get(30, SECONDS)).isEqualTo(Reply.OK);
      closing.get(30, SECONDS);
      assertThat(database.count("ulda_resources WHERE version = 1")).isEqualTo(2);
    }
  }
}
