package io.github.ulda4j.e2e;

import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.SharedStorage;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** No write is acknowledged that storage cannot hold, or that could not be read or published. */
class WriteLimitsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aPayloadOverTheAdaptersLimitIsTooLargeAndNeverReachesIt() {
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public long maxRecordBytes() {
                return 5000;
              }
            });
    UldaClient client = rig.client();
    OwnedRecord record = rig.stored();
    Entry over = record.candidate(1, new byte[5001]);

    assertTooLarge(client, Command.create(List.of(OwnedRecord.random(5001).current())));
    assertTooLarge(client, Command.update(List.of(over)));
    assertTooLarge(client, Command.delete(List.of(rig.stored().deletion(), over)));
    assertTooLarge(client, Command.append(begin(client, 1), List.of(over)));
    assertTooLarge(client, firstByte(client, record, 5001));

    assertThat(Call.values()).extracting(rig.storage::calls).containsOnly(0);
    rig.awaitLog("StorageAdapter.maxRecordBytes()");
    client.update(record.advance(new byte[5000]));
  }

  @ParameterizedTest
  @EnumSource(names = {"PINNED_BYTES", "OUTBOUND_BYTES", "CONNECTION_OUTBOUND_BYTES"})
  void aLoweredBudgetBoundsAStagedRecord(Limit budget) {
    UldaClient writer = rig.with(budget, 5 * Rig.MIB).client();
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.watcher(record);

    assertTooLarge(writer, firstByte(writer, record, 6 * Rig.MIB));
    rig.awaitLog("Limit." + budget);

    writer.update(record.advance(new byte[1_500_000]));
    assertThat(watcher.awaitChange().updated()).containsExactly(record.current());
    assertThat(watcher.readLarge(record.id())).isEqualTo(record.current());
  }

  @ParameterizedTest
  @EnumSource(names = {"READ_BYTES", "OUTBOUND_BYTES", "CONNECTION_OUTBOUND_BYTES"})
  void aLoweredBudgetBoundsAnOrdinaryRecord(Limit budget) {
    UldaClient client = rig.with(budget, 100_000).client();

    assertTooLarge(client, Command.create(List.of(OwnedRecord.random(100_000).current())));
    rig.awaitLog("Limit." + budget);

    assertThat(client.read(client.create(OwnedRecord.random(99_000)).id())).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"OUTBOUND_BYTES", "CONNECTION_OUTBOUND_BYTES", "FEED_BYTES"})
  void aCommitMustFitOneNotification(Limit budget) {
    SharedStorage withFeed = new SharedStorage(new SharedStorage.Store());
    rig.storage = FaultyStorage.wrap(withFeed);
    UldaClient client = rig.with(budget, 100_000).client();
    List<Entry> updates =
        client.create(List.of(OwnedRecord.random(60_000), OwnedRecord.random(60_000))).stream()
            .map(record -> record.advance(new byte[60_000]))
            .toList();

    assertTooLarge(client, Command.update(updates));
    assertTooLarge(client, Command.append(begin(client, 2), updates));
    rig.awaitLog("Limit." + budget);

    updates.forEach(client::update);
  }

  @Test
  void theFeedsBudgetBoundsNothingWithoutAFeed() {
    UldaClient client = rig.with(Limit.FEED_BYTES, 1).client();

    assertThat(client.call(Command.update(List.of(rig.stored().advance())))).isEqualTo(Reply.OK);
  }

  @ParameterizedTest
  @CsvSource({
    "RECORD_BYTES, 6000000, PINNED_BYTES, 4000000",
    "RECORD_BYTES, 6000000, READ_BYTES, 100000",
    "RECORD_BYTES, 6000000, UPLOAD_BYTES, 4000000",
    "RECORD_BYTES, 6000000, STAGING_BYTES, 6000000",
    "RECORD_BYTES, 6000000, OUTBOUND_BYTES, 6000000",
    "RECORD_BYTES, 6000000, CONNECTION_OUTBOUND_BYTES, 6000000",
    "RECORD_BYTES, 6000000, FEED_BYTES, 6000000",
    "UPLOAD_BYTES, 6000000, STAGING_BYTES, 4000000",
    "UPLOAD_BYTES, 6000000, OUTBOUND_BYTES, 4000000",
    "UPLOAD_BYTES, 6000000, CONNECTION_OUTBOUND_BYTES, 4000000",
    "UPLOAD_BYTES, 6000000, FEED_BYTES, 4000000",
    "UPLOAD_ENTRIES, 1000, QUEUE_SLOTS, 999",
    "UPLOAD_ENTRIES, 1000, STAGING_BYTES, 100000",
    "CONNECTION_COMMANDS, 10, PENDING_COMMANDS, 9",
    "CONNECTION_INGRESS_BYTES, 10000, INGRESS_BYTES, 9999",
    "CONNECTION_SUBSCRIPTIONS, 10, SUBSCRIPTIONS, 9",
    "CONNECTION_OUTBOUND_BYTES, 10000, OUTBOUND_BYTES, 9999",
    "WITNESS_BYTES, 167, FRAME_BYTES, 166",
    "FRAME_BYTES, 9000, POLLING_BODY_BYTES, 10000",
    "FRAME_BYTES, 9000, ASSEMBLY_BYTES, 8000",
    "FRAME_BYTES, 9000, INGRESS_BYTES, 9000"
  })
  void limitsThatContradictEachOtherFailTheBuildWithFixesThatWork(
      Limit inner, long size, Limit outer, long room) {
    String message = catchThrowable(() -> build(inner, size, outer, room)).getMessage();

    Matcher fixes =
        Pattern.compile(
                "raise Limit.%s to (\\d+) or lower Limit.%s to (\\d+)".formatted(outer, inner))
            .matcher(message);
    assertThat(fixes.find()).as(message).isTrue();
    build(inner, size, outer, Long.parseLong(fixes.group(1)));
    build(inner, Long.parseLong(fixes.group(2)), outer, room);
  }

  @Test
  void anUploadSizeThatTheDefaultBudgetsCannotHoldFailsTheBuild() {
    UldaServerBuilder builder =
        UldaServer.builder()
            .storage(new InMemoryStorage())
            .limit(Limit.UPLOAD_BYTES, Runtime.getRuntime().maxMemory());

    assertThatThrownBy(builder::build)
        .hasMessageContainingAll("Limit.UPLOAD_BYTES", "Limit.STAGING_BYTES", "-Xmx");
  }

  private static void build(Limit inner, long size, Limit outer, long room) {
    UldaServer.builder()
        .storage(new InMemoryStorage())
        .limit(inner, size)
        .limit(outer, room)
        .build()
        .close();
  }

  private static String begin(UldaClient client, int count) {
    return client.call(Command.begin(Action.UPDATE, count)).token();
  }

  private static Command firstByte(UldaClient client, OwnedRecord record, int total) {
    return Command.part(begin(client, 1), new Fragment(record.candidate(1, new byte[1]), total, 0));
  }

  private static void assertTooLarge(UldaClient client, Command command) {
    assertThat(client.call(command)).isEqualTo(refused(ErrorCode.TOO_LARGE));
  }
}
