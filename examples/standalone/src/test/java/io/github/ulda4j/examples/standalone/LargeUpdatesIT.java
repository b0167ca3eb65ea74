package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Users who each send the largest ordinary update, again and again, and wait for its reply. */
class LargeUpdatesIT {
  private static final int RECORDS = 7;
  private static final byte[] PAYLOAD = new byte[1_090_000];

  /** G1 gives each of the payloads two regions of a MiB. */
  @ParameterizedTest
  @CsvSource({"256m, 4, 10", "1g, 24, 2"})
  void theyAreSlowedAndNeverDisconnected(String heap, int users, int updates) {
    ExecutorService threads = Executors.newFixedThreadPool(users);
    try (ServerProcess server =
        ServerProcess.with().heap(heap).jvm("-XX:-UseSerialGC", "-XX:+UseG1GC").start()) {
      List<UldaClient> clients = Stream.generate(server::connect).limit(users).toList();
      try {
        List<Future<?>> sent = new ArrayList<>();
        clients.forEach(client -> sent.add(threads.submit(() -> update(client, updates))));

        assertThat(sent).allSatisfy(all -> assertThat(all).succeedsWithin(Duration.ofMinutes(3)));
        assertThat(server.metric("ulda_disconnects_total")).isZero();
      } finally {
        threads.shutdownNow();
        clients.forEach(UldaClient::abort);
      }
    }
  }

  private static void update(UldaClient client, int times) {
    List<OwnedRecord> records =
        client.create(Stream.generate(OwnedRecord::random).limit(RECORDS).toList());
    for (int i = 0; i < times; i++) {
      List<Entry> entries = records.stream().map(record -> record.advance(PAYLOAD)).toList();
      assertThat(client.call(Command.update(entries))).isEqualTo(Reply.OK);
    }
  }
}
