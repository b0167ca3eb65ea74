package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LargeOperationsIT {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void oneGibibyteOfHeapTakesTheLargestOperationsWhileSmallOnesGoOn(Storage storage) {
    storage.provide(
        directory,
        launcher -> {
          try (ServerProcess server = launcher.heap("1g").start()) {
            try (SteadyClient steady = new SteadyClient(server);
                UldaClient writer = server.connect();
                UldaClient watcher = server.connect()) {
              storesPublishesReadsAndReplacesAHugeRecord(writer, watcher, steady);
              updatesTenThousandRecordsAtOnce(writer, watcher);
            }
            server.awaitIdle();
            assertThat(server.logWhileListening()).isEmpty();
          }
        });
  }

  private static void storesPublishesReadsAndReplacesAHugeRecord(
      UldaClient writer, UldaClient watcher, SteadyClient steady) {
    OwnedRecord record = writer.create(OwnedRecord.random());
    watcher.read(record.id());
    for (long round = 1; round <= 2; round++) {
      Entry huge = record.advance(hundredMebibytes(round));
      String token = writer.stage(Action.UPDATE, List.of(huge));
      steady.awaitRound();
      assertThat(writer.call(Command.commit(token))).isEqualTo(Reply.OK);
      assertThat(watcher.awaitChange().updated()).containsExactly(huge);
      if (round == 1) {
        assertThat(watcher.readLarge(record.id())).isEqualTo(huge);
      }
    }
  }

  private static void updatesTenThousandRecordsAtOnce(UldaClient writer, UldaClient watcher) {
    List<OwnedRecord> records =
        writer.create(Stream.generate(OwnedRecord::random).limit(10_000).toList());
    List<OwnedRecord> sample = new ArrayList<>();
    for (int i = 0; i < records.size(); i += 159) {
      sample.add(records.get(i));
    }
    long[] ids = sample.stream().mapToLong(OwnedRecord::id).toArray();
    watcher.read(ids);

    writer.update(records.stream().map(OwnedRecord::advance).toArray(Entry[]::new));

    List<Entry> expected = sample.stream().map(OwnedRecord::current).toList();
    assertThat(watcher.awaitChange().updated()).isEqualTo(expected);
    assertThat(watcher.read(ids)).isEqualTo(expected);
  }

  /** No eight bytes repeat, so a misplaced fragment shows. */
  private static byte[] hundredMebibytes(long seed) {
    ByteBuffer bytes = ByteBuffer.allocate(100 << 20);
    for (long value = seed; bytes.hasRemaining(); value += 0x9E3779B97F4A7C15L) {
      bytes.putLong(value);
    }
    return bytes.array();
  }
}
