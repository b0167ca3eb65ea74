package io.github.ulda4j.examples.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ShutdownTest {
  @RegisterExtension static final RunningApplication application = new RunningApplication();

  @Test
  void writesInFlightAreAnsweredOnBothTransportsWhenTheApplicationCloses() throws Exception {
    UldaServer ulda = application.bean(UldaServer.class);
    Device ann = application.signUp();
    try (UldaClient socket = ann.connect();
        UldaClient polling = ann.client().transport(Transport.POLLING).connect();
        Connection blocker = application.database.dataSource().getConnection()) {
      OwnedRecord first = socket.create(OwnedRecord.random());
      OwnedRecord second = polling.create(OwnedRecord.random());
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("SELECT FROM ulda_resources FOR UPDATE");
      CompletableFuture<Reply> overSocket = socket.send(Command.update(List.of(first.advance())));
      CompletableFuture<Reply> overPolling =
          polling.send(Command.update(List.of(second.advance())));
      await().until(() -> ulda.usage().get(Limit.PENDING_COMMANDS).used() == 2);

      CompletableFuture<Void> closing = CompletableFuture.runAsync(application::stop);
      await().until(() -> polling.call(Command.hello()).equals(Reply.refused(ErrorCode.NOT_READY)));
      blocker.rollback();

      assertThat(overSocket.get(30, SECONDS)).isEqualTo(Reply.OK);
      assertThat(overPolling.get(30, SECONDS)).isEqualTo(Reply.OK);
      closing.get(30, SECONDS);
      assertThat(application.database.count("ulda_resources WHERE version = 1")).isEqualTo(2);
    }
  }
}
