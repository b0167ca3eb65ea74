package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Transfers that together are larger than the budgets of the heap, with default settings. {@code
 * -Dtransfers.full=true} makes them 16 uploads and 50 downloads of 100 MiB.
 */
class ConcurrentTransfersIT {
  private static final boolean FULL = Boolean.getBoolean("transfers.full");
  private static final int MIB = 1 << 20;
  private static final int SIZE = (FULL ? 100 : 40) * MIB;
  private static final int UPLOADS = FULL ? 16 : 4;
  private static final int DOWNLOADS = FULL ? 50 : 6;
  private static final byte[] WITNESS = {1};

  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void stop() {
    threads.shutdownNow();
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES"})
  void noneIsRefusedAndAQuarterOfTheHeapReadsWhatWasStored(Storage storage, @TempDir Path data) {
    storage.provide(
        data,
        launcher -> {
          launcher.jvm("-XX:-UseSerialGC", "-XX:+UseG1GC");
          List<Long> ids;
          try (ServerProcess server = launcher.heap("1g").start()) {
            ids = transferBesideStalledClients(server);
            server.awaitIdle();
            assertThat(server.logWhileListening()).isEmpty();
          }
          try (ServerProcess server = launcher.heap("256m").start()) {
            atOnce("downloads at 256m", 4, user -> download(server, ids, user));
            server.awaitIdle();
            assertThat(server.logWhileListening()).isEmpty();
          }
        });
  }

  private List<Long> transferBesideStalledClients(ServerProcess server) {
    try (SteadyClient steady = new SteadyClient(server);
        UldaClient announcer = server.connect();
        UldaClient stalled = server.connect()) {
      sendPart(announcer, begin(announcer), new byte[1], 0);
      sendPart(stalled, begin(stalled), piece(0, 0), 0);

      List<Long> ids = atOnce("uploads", UPLOADS, user -> upload(server, user));
      stalled.call(Command.readFragment(ids.get(0), 0)).fragment();
      atOnce("downloads", DOWNLOADS, user -> download(server, ids, user % UPLOADS));

      steady.awaitRound();
      return ids;
    }
  }

  private static long upload(ServerProcess server, int user) {
    try (UldaClient client = server.connect()) {
      String token = begin(client);
      for (int offset = 0; offset < SIZE; offset += MIB) {
        sendPart(client, token, piece(user, offset), offset);
      }
      return client.call(Command.commit(token)).ids().get(0);
    }
  }

  private static long download(ServerProcess server, List<Long> ids, int user) {
    try (UldaClient client = server.connect()) {
      for (int offset = 0; offset < SIZE; offset += MIB) {
        Fragment fragment = client.call(Command.readFragment(ids.get(user), offset)).fragment();
        assertThat(Arrays.mismatch(fragment.entry().payload(), piece(user, offset))).isNegative();
      }
      return SIZE;
    }
  }

  private static String begin(UldaClient client) {
    return client.call(Command.begin(Action.CREATE, 1)).token();
  }

  private static void sendPart(UldaClient client, String token, byte[] piece, int offset) {
    Fragment part = new Fragment(Entry.creation(WITNESS, piece), SIZE, offset);
    assertThat(client.call(Command.part(token, part))).isEqualTo(Reply.OK);
  }

  /** No eight bytes repeat, so a misplaced piece shows. */
  private static byte[] piece(int user, int offset) {
    ByteBuffer bytes = ByteBuffer.allocate(MIB);
    for (long place = (long) user * SIZE + offset; bytes.hasRemaining(); place += Long.BYTES) {
      bytes.putLong(place * 0x9E3779B97F4A7C15L);
    }
    return bytes.array();
  }

  private List<Long> atOnce(String what, int users, IntFunction<Long> transfer) {
    long start = System.nanoTime();
    List<CompletableFuture<Long>> running =
        IntStream.range(0, users)
            .mapToObj(user -> CompletableFuture.supplyAsync(() -> transfer.apply(user), threads))
            .toList();
    List<Long> results = running.stream().map(CompletableFuture::join).toList();
    System.out.printf(
        "%d %s of %d MiB: %.1f s%n", users, what, SIZE / MIB, (System.nanoTime() - start) / 1e9);
    return results;
  }
}
