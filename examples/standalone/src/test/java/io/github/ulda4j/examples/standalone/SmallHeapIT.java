package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Together these clients would have the server hold several times its heap. */
class SmallHeapIT {
  private static final int OF_EACH_KIND = 40;
  private static final int LARGE = 1_100_000;

  /** G1 is the usual collector, and the one that wastes most on large arrays. */
  private final ServerProcess server =
      ServerProcess.with().heap("256m").jvm("-XX:-UseSerialGC", "-XX:+UseG1GC").start();

  private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
  private final ExecutorService threads = Executors.newFixedThreadPool(16);
  private long read;
  private long watched;

  private interface Rudeness {
    void commit() throws IOException;
  }

  @AfterEach
  void stop() throws IOException {
    threads.shutdownNow();
    hangUp();
    server.close();
  }

  @Test
  void hundredsOfClientsThatStallOrNeverReadCostOnlyTheirOwnConnections() throws Exception {
    try (SteadyClient steady = new SteadyClient(server);
        UldaClient writer = server.connect()) {
      read = writer.create(OwnedRecord.random(LARGE)).id();
      OwnedRecord record = writer.create(OwnedRecord.random());
      watched = record.id();

      List<Future<?>> crowd = new ArrayList<>();
      for (int i = 0; i < OF_EACH_KIND; i++) {
        kinds().forEach(kind -> crowd.add(threads.submit(() -> untilDropped(kind))));
      }
      for (int i = 0; i < OF_EACH_KIND; i++) {
        crowd.get(i * kinds().size()).get();
        tryLargeUpdate(record);
      }
      assertThat(crowd).allSatisfy(done -> assertThat(done).succeedsWithin(ServerProcess.PATIENCE));
      steady.awaitRound();
      writer.update(record.advance(new byte[LARGE]));

      assertThat(server.metric("ulda_disconnects_total{reason=\"assembly_evicted\"")).isPositive();
      assertThat(server.metric("ulda_disconnects_total{reason=\"output_evicted\"")).isPositive();
      assertThat(server.metric("ulda_disconnects_total{reason=\"protocol_violation\"")).isZero();
      assertThat(server.metric("ulda_disconnects_total{reason=\"internal_error\"")).isZero();
    }
    assertThat(server.get("/ready").statusCode()).isEqualTo(200);
    assertThat(server.log()).doesNotContain("OutOfMemory", "ERROR");
  }

  /** While the flood turns the budget over, a large packet may be evicted between two pieces. */
  private void tryLargeUpdate(OwnedRecord record) {
    byte[] payload = new byte[LARGE];
    try (UldaClient client = server.connect()) {
      if (client.call(Command.update(List.of(record.candidate(1, payload)))).isOk()) {
        record.advance(payload);
      }
    }
  }

  private List<Rudeness> kinds() {
    return List.of(
        this::stallInAFrame,
        this::withholdTheLastAttachment,
        this::withholdTheAttachmentOfAHugeHeader,
        this::stallInAPollingBody,
        this::pipelineLargeReadsOverWebSocket,
        this::pipelineLargeReadsOverPolling,
        () -> webSocket().text(readCommand(watched)),
        this::watchWithoutPolling,
        this::pipelineLargeWrites);
  }

  private void stallInAFrame() throws IOException {
    RudeClient client = webSocket();
    client.text("451-1[\"ulda:create\",[]]");
    client.attachment(LARGE, LARGE - 1);
  }

  /** Half a G1 region is the size that wastes most. */
  private void withholdTheLastAttachment() throws IOException {
    RudeClient client = webSocket();
    client.text("455-1[\"ulda:create\",[]]");
    for (int i = 0; i < 4; i++) {
      client.attachment(1 << 19, 1 << 19);
    }
  }

  private void withholdTheAttachmentOfAHugeHeader() throws IOException {
    webSocket().text("451-1[\"ulda:create\"" + ",{\"\":[0]}".repeat(7000) + "]");
  }

  private void stallInAPollingBody() throws IOException {
    polling().beginPost("451-1[\"ulda:create\",[]]\u001eb", 60_000_000, 1_400_000);
  }

  private void pipelineLargeReadsOverWebSocket() throws IOException {
    RudeClient client = webSocket();
    for (int i = 0; i < 8; i++) {
      client.text(readCommand(read));
    }
  }

  private void pipelineLargeReadsOverPolling() throws IOException {
    RudeClient client = polling();
    client.poll();
    client.post(String.join("\u001e", Collections.nCopies(6, readCommand(read))));
  }

  private void watchWithoutPolling() throws IOException {
    polling().post(readCommand(watched));
  }

  /** They wait behind the reads of the same record, and then fail on their witness. */
  private void pipelineLargeWrites() throws IOException {
    RudeClient client = webSocket();
    for (int i = 0; i < 3; i++) {
      client.text(
          "452-1[\"ulda:update\",[{\"id\":\""
              + read
              + "\",\"witness\":{\"_placeholder\":true,\"num\":0},"
              + "\"payload\":{\"_placeholder\":true,\"num\":1}}]]");
      client.attachment(1, 1);
      client.attachment(LARGE, LARGE);
    }
  }

  private static String readCommand(long id) {
    return "421[\"ulda:read\",[\"" + id + "\"]]";
  }

  private static boolean untilDropped(Rudeness rudeness) throws IOException {
    try {
      rudeness.commit();
      return true;
    } catch (SocketException | EOFException dropped) {
      return false;
    }
  }

  private RudeClient webSocket() throws IOException {
    return RudeClient.webSocket(server.port(), sockets);
  }

  private RudeClient polling() throws IOException {
    return RudeClient.polling(server.port(), sockets);
  }

  private void hangUp() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
