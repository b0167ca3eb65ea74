package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Action;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A server in a host whose own data fills two thirds of the heap. */
class BusyHostIT {
  private static final int MIB = 1 << 20;
  private static final int LARGE = 1_100_000;
  private static final String FULL = "the host has loaded its data";
  private static final String HEAP_LIMIT = "ulda_budget_limit{budget=\"heap_bytes\"";

  /** Loads its data before it starts the server, or with {@code -Dlate=true} afterwards. */
  static final class Host {
    private static final List<byte[]> DATA = new ArrayList<>();

    private Host() {}

    public static void main(String[] args) {
      if (Boolean.getBoolean("late")) {
        Main.main(args);
        load();
      } else {
        load();
        Main.main(args);
      }
    }

    private static void load() {
      while (DATA.size() < Runtime.getRuntime().maxMemory() * 2 / 3 / 4096) {
        DATA.add(new byte[4080]);
      }
      System.out.println(FULL);
    }
  }

  private final List<Socket> sockets = new ArrayList<>();
  private final List<UldaClient> clients = new ArrayList<>();

  @AfterEach
  void hangUp() throws IOException {
    clients.forEach(UldaClient::abort);
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"G1, false", "G1, true", "Serial, true"})
  void clientsCannotTakeMoreThanTheHostLeaves(String collector, boolean late) throws IOException {
    try (ServerProcess server =
        ServerProcess.with("--max-spool-bytes", "1", "--read-wait-timeout", "10ms")
            .main(Host.class)
            .heap("512m")
            .jvm("-XX:-UseSerialGC", "-XX:+Use" + collector + "GC", "-Dlate=" + late)
            .start()) {
      await().atMost(ServerProcess.PATIENCE).until(() -> server.log().contains(FULL));

      takeAllThatIsGiven(server);

      assertThat(server.metric(HEAP_LIMIT)).isBetween(100.0 * MIB, 220.0 * MIB);
    }
  }

  /** The clients' own records add 200 MiB to the storage while they fill the budgets. */
  @Test
  void anInMemoryStorageThatGrowsToTwoThirdsOfTheHeapNeedsNoOtherSetting() throws IOException {
    try (ServerProcess server =
        ServerProcess.with("--memory", "--max-memory-bytes", "360MiB")
            .environment("ULDA_MAX_SPOOL_BYTES", "1")
            .environment("ULDA_READ_WAIT_TIMEOUT", "10ms")
            .heap("512m")
            .jvm("-XX:-UseSerialGC", "-XX:+UseG1GC")
            .start()) {
      try (UldaClient filler = server.connect()) {
        for (int i = 0; i < 140; i++) {
          filler.create(Stream.generate(() -> OwnedRecord.random(16_000)).limit(64).toList());
        }
      }

      takeAllThatIsGiven(server);

      assertThat(server.metric(HEAP_LIMIT)).isLessThan(370.0 * MIB);
    }
  }

  private void takeAllThatIsGiven(ServerProcess server) throws IOException {
    try (SteadyClient steady = new SteadyClient(server);
        UldaClient writer = server.connect()) {
      List<OwnedRecord> watched = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        pinAndUpload(server, writer);
        watched.add(watchWithoutPolling(server, writer));
      }
      watched.forEach(record -> writer.update(record.advance(new byte[LARGE])));
      steady.awaitRound();
    } finally {
      assertThat(server.log()).doesNotContain("OutOfMemory", "ERROR");
    }
  }

  private OwnedRecord watchWithoutPolling(ServerProcess server, UldaClient writer)
      throws IOException {
    OwnedRecord record = writer.create(OwnedRecord.random());
    RudeClient.polling(server.port(), sockets).post("421[\"ulda:read\",[\"" + record.id() + "\"]]");
    return record;
  }

  /** Leaves a pin and an upload in the heap, as far as the server lets it. */
  private void pinAndUpload(ServerProcess server, UldaClient writer) {
    OwnedRecord record = writer.create(OwnedRecord.random(LARGE));
    UldaClient holder = server.connect();
    clients.add(holder);
    holder.call(Command.readFragment(record.id(), 0));
    Reply begun = holder.call(Command.begin(Action.CREATE, 1));
    if (begun.isOk()) {
      Entry entry = Entry.creation(new byte[1], new byte[LARGE]);
      holder.call(Command.append(begun.token(), List.of(entry)));
    }
  }
}
