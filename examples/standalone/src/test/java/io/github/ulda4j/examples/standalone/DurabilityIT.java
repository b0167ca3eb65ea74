package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DurabilityIT {
  @TempDir Path directory;

  /** Updates a batch of records again and again, until a command fails. */
  private static final class Writer {
    final UldaClient client;
    final List<OwnedRecord> records;
    final CompletableFuture<Reply> lastReply = new CompletableFuture<>();
    volatile List<Entry> acknowledged;
    volatile List<Entry> attempted;
    volatile int writes;

    Writer(UldaClient client) {
      this.client = client;
      records = client.create(Stream.generate(OwnedRecord::random).limit(3).toList());
      acknowledged = records.stream().map(OwnedRecord::current).toList();
    }

    void write() {
      attempted = records.stream().map(OwnedRecord::advance).toList();
      client.send(Command.update(attempted)).thenAccept(this::answered);
    }

    private void answered(Reply reply) {
      if (reply.isOk()) {
        acknowledged = attempted;
        writes++;
        write();
      } else {
        lastReply.complete(reply);
      }
    }

    List<Entry> stored(UldaClient reader) {
      return reader.read(records.stream().mapToLong(OwnedRecord::id).toArray());
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES"})
  void aKillLosesNoAcknowledgedWriteAndSigtermLeavesNoneUnacknowledged(Storage storage) {
    storage.provide(
        directory,
        launcher -> {
          List<Writer> killed;
          List<Writer> drained;
          try (ServerProcess first = launcher.start()) {
            killed = writeUntil(first, ServerProcess::kill);
          }
          try (ServerProcess second = launcher.start()) {
            drained = writeUntil(second, ServerProcess::terminate);
            assertThat(second.exitCode()).isEqualTo(128 + 15);
            assertThat(second.logWhileListening()).isEmpty();
          }
          try (ServerProcess third = launcher.start();
              UldaClient reader = third.connect()) {
            for (Writer writer : killed) {
              assertThat(writer.lastReply).isCompletedWithValue(Reply.UNANSWERED);
              assertThat(writer.stored(reader)).isIn(writer.acknowledged, writer.attempted);
            }
            for (Writer writer : drained) {
              assertThat(writer.stored(reader)).isEqualTo(writer.acknowledged);
            }
          }
        });
  }

  private static List<Writer> writeUntil(ServerProcess server, Consumer<ServerProcess> end) {
    try (UldaClient one = server.connect();
        UldaClient two = server.connect()) {
      List<Writer> writers =
          Stream.of(one, two)
              .flatMap(client -> Stream.generate(() -> new Writer(client)).limit(16))
              .toList();
      writers.forEach(Writer::write);
      await()
          .atMost(ServerProcess.PATIENCE)
          .until(() -> writers.stream().allMatch(writer -> writer.writes >= 10));
      end.accept(server);
      for (Writer writer : writers) {
        assertThat(writer.lastReply).succeedsWithin(ServerProcess.PATIENCE);
      }
      return writers;
    }
  }
}
