package io.github.ulda4j.examples.standalone;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.awaitility.core.ConditionFactory;

/**
 * Clients that fill a server's budgets and keep them full, each in the way that takes most heap for
 * what it is charged. They scale with the limits that the server reports.
 */
final class Crowd implements AutoCloseable {
  private static final int BATCH = 64;
  private static final int MIB = 1 << 20;

  /** G1 gives an array of this size two regions of a MiB, and one of half a MiB one region. */
  private static final int TWO_REGIONS = 1_100_000;

  private static final int ONE_REGION = MIB / 2;
  private static final Pattern ID = Pattern.compile("\"\\d+\"");
  private static final String CREATE_TINY_RECORDS =
      IntStream.range(0, BATCH)
          .mapToObj(i -> "{\"witness\":" + part(2 * i) + ",\"payload\":" + part(2 * i + 1) + "}")
          .collect(joining(",", "45" + 2 * BATCH + "-1[\"ulda:create\",[", "]]"));

  private final ServerProcess server;
  private final List<Socket> sockets = new ArrayList<>();
  private final List<UldaClient> clients = new ArrayList<>();
  private final UldaClient writer;

  /** The IDs of the tiny records, as the JSON that reads one batch of them. */
  private final List<String> batches = new ArrayList<>();

  Crowd(ServerProcess server) {
    this.server = server;
    writer = connect();
  }

  private long limit(Limit budget) {
    return (long) server.metric("ulda_budget_limit" + label(budget));
  }

  private long used(Limit budget) {
    return (long) server.metric("ulda_budget_used" + label(budget));
  }

  /** Waits until at least three quarters of each budget are used. */
  void awaitNearlyFull(Limit... budgets) {
    for (Limit budget : budgets) {
      awaitUse(budget, limit(budget) * 3 / 4);
    }
  }

  private void awaitUse(Limit budget, long least) {
    patiently()
        .untilAsserted(
            () -> assertThat(used(budget)).as(budget.name()).isGreaterThanOrEqualTo(least));
  }

  UldaClient connect() {
    UldaClient client = server.connect();
    clients.add(client);
    return client;
  }

  /** Stores that many tiny records, or as many as leave room for one large one. */
  void storeTinyRecords(long count) throws IOException {
    OwnedRecord placeholder = writer.create(OwnedRecord.random(pinnedSize()));
    OwnedRecord slack = writer.create(OwnedRecord.random(ONE_REGION / 8));
    storeUntilRefused(count);
    writer.delete(placeholder.deletion(), slack.deletion());
    patiently().until(() -> used(Limit.SUBSCRIPTIONS) < BATCH);
  }

  /** Each creator leaves, and so gives its subscriptions back. */
  private void storeUntilRefused(long count) throws IOException {
    long batchesPerConnection = limit(Limit.SUBSCRIPTIONS) / 20 / BATCH;
    while (batches.size() < count / BATCH) {
      RudeClient creator = webSocket();
      try {
        for (int i = 0; i < batchesPerConnection && batches.size() < count / BATCH; i++) {
          creator.text(CREATE_TINY_RECORDS);
          creator.tinyAttachments(2 * BATCH);
          String reply = creator.readThrough("}]");
          if (reply.contains("too_large")) {
            return;
          }
          batches.add(ID.matcher(reply).results().map(MatchResult::group).collect(joining(",")));
        }
      } finally {
        creator.hangUp();
      }
    }
  }

  /** A subscription costs most when its record has two watchers. */
  void fillSubscriptions() throws IOException {
    int count = (int) (limit(Limit.SUBSCRIPTIONS) * 7 / 8 - used(Limit.SUBSCRIPTIONS)) / BATCH / 2;
    int perConnection = count / 8;
    for (int from = 0; from < count; from += perConnection) {
      for (RudeClient watcher : List.of(webSocket(), webSocket())) {
        for (String ids : batches.subList(from, Math.min(count, from + perConnection))) {
          watcher.text("421[\"ulda:read\",[" + ids + "]]");
          watcher.readThrough("{\"ok\":");
          assertThat(watcher.readThrough(",")).isEqualTo("true,");
          watcher.readThrough("}]}]");
        }
      }
    }
  }

  /** Each record is deleted, so that its snapshot shares no array with storage. */
  void fillPins() {
    while (free(Limit.PINNED_BYTES) > pinnedSize() + 2 * MIB) {
      OwnedRecord record = writer.create(OwnedRecord.random(pinnedSize()));
      connect().call(Command.readFragment(record.id(), 0)).fragment();
      writer.delete(record.deletion());
    }
  }

  /** Payloads stay in the heap for a quarter of the budget, and witnesses take the rest. */
  void fillStaging() {
    long quarter = limit(Limit.STAGING_BYTES) / 4;
    while (used(Limit.STAGING_BYTES) + ONE_REGION < quarter) {
      connect().stage(Action.CREATE, List.of(OwnedRecord.random(ONE_REGION).current()));
    }
    byte[] witness = OwnedRecord.random().current().witness();
    int entries = (int) free(Limit.STAGING_BYTES) / 700 / 2;
    for (int i = 0; i < 2; i++) {
      connect()
          .stage(
              Action.DELETE,
              LongStream.rangeClosed(1, entries)
                  .mapToObj(id -> Entry.deletion(id, witness))
                  .toList());
    }
  }

  /** The watchers never poll, so every version of the record stays in their output. */
  void fillOutput() throws IOException {
    long half = limit(Limit.OUTBOUND_BYTES) / 2;
    for (long target : List.of(half, 2 * half - 3 * MIB)) {
      long before = used(Limit.SUBSCRIPTIONS);
      OwnedRecord watched = writer.create(OwnedRecord.random());
      RudeClient.polling(server.port(), sockets)
          .post("421[\"ulda:read\",[\"" + watched.id() + "\"]]");
      awaitUse(Limit.SUBSCRIPTIONS, before + 2);
      while (used(Limit.OUTBOUND_BYTES) < target) {
        writer.update(watched.advance(new byte[TWO_REGIONS]));
      }
      writer.delete(watched.deletion());
    }
  }

  /** Each packet lacks its last attachment. */
  void fillAssembly() throws IOException {
    for (long used = 0; free(Limit.ASSEMBLY_BYTES) > 4 * MIB; used += 2 * MIB) {
      RudeClient client = webSocket();
      client.text("453-1[\"ulda:create\",[]]");
      client.attachment(ONE_REGION, ONE_REGION);
      client.attachment(ONE_REGION, ONE_REGION);
      awaitUse(Limit.ASSEMBLY_BYTES, used + 2 * MIB);
    }
  }

  /** Most of them poll, which costs more. With all of them a large heap needs too many sockets. */
  void fillConnections() throws IOException {
    for (long left = limit(Limit.CONNECTIONS) * 98 / 100 - used(Limit.CONNECTIONS);
        left > 0;
        left--) {
      if (left % 4 == 0) {
        webSocket();
      } else {
        RudeClient.polling(server.port(), sockets).poll();
      }
    }
  }

  /** Returns clients that can each take one region of the budget for commands. */
  List<UldaClient> connectWriters() {
    long count = limit(Limit.INGRESS_BYTES) * 7 / 8 / MIB - 1;
    return LongStream.range(0, count).mapToObj(i -> connect()).toList();
  }

  /** Sends updates that wait for the record, and are then refused for their witness. */
  List<CompletableFuture<Reply>> queueBehind(long id, List<UldaClient> writers) {
    Command update = Command.update(List.of(new Entry(id, new byte[1], new byte[ONE_REGION])));
    List<CompletableFuture<Reply>> replies = new ArrayList<>();
    for (UldaClient sender : writers) {
      long before = used(Limit.INGRESS_BYTES);
      CompletableFuture<Reply> reply = sender.send(update);
      // Were they all half received at once, the server could close some to make room.
      patiently().until(() -> reply.isDone() || used(Limit.INGRESS_BYTES) >= before + MIB / 2);
      replies.add(reply);
    }
    return replies;
  }

  /** Waits until a commit has loaded the only upload that is in a file. */
  void awaitEmptySpool() {
    patiently().until(() -> used(Limit.SPOOL_BYTES) == 0);
  }

  @Override
  public void close() throws IOException {
    clients.forEach(UldaClient::abort);
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  /** The reader of a smaller record would take the spool from an upload. */
  private int pinnedSize() {
    return (int) Math.max(TWO_REGIONS, limit(Limit.SPOOL_BYTES) / 30);
  }

  private long free(Limit budget) {
    return limit(budget) - used(budget);
  }

  private RudeClient webSocket() throws IOException {
    return RudeClient.webSocket(server.port(), sockets);
  }

  private static ConditionFactory patiently() {
    return await().pollInterval(Duration.ofMillis(10)).atMost(ServerProcess.PATIENCE);
  }

  private static String label(Limit budget) {
    return "{budget=\"" + budget.name().toLowerCase(Locale.ROOT) + "\"";
  }

  private static String part(int number) {
    return "{\"_placeholder\":true,\"num\":" + number + "}";
  }
}
