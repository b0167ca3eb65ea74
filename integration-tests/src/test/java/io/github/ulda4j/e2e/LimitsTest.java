package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.INVALID_PROOF;
import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.INVALID_WITNESS;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each limit that refuses commands admits its value, and names itself when it refuses one more. */
class LimitsTest {
  private static final byte[] WITNESS = {1};

  /** What an entry costs beside its payload. */
  private static final int ENTRY = HeapCost.ROW + WITNESS.length;

  @RegisterExtension final Rig rig = new Rig();
  private UldaClient client;

  private void admitsExactly(Limit limit, long value, int size, IntFunction<Reply> attempt) {
    rig.with(limit, value);
    client = rig.client();
    assertThat(attempt.apply(size + 1)).isEqualTo(refused(TOO_LARGE));
    rig.awaitLog("Limit." + limit);
    assertThat(attempt.apply(size)).matches(Reply::isOk);
  }

  private static Entry creation(int payloadLength) {
    return Entry.creation(WITNESS, new byte[payloadLength]);
  }

  private Reply create(int payloadLength) {
    return client.call(Command.create(List.of(creation(payloadLength))));
  }

  private Reply readMany(int count) {
    return client.call(
        Command.read(rig.storedMany(count).stream().mapToLong(OwnedRecord::id).toArray()));
  }

  private Reply append(Entry... entries) {
    String token = client.call(Command.begin(Action.CREATE, entries.length)).token();
    return client.call(Command.append(token, List.of(entries)));
  }

  /** Sends the first part of a record, which must reserve all of it. */
  private Reply firstPart(int total, int length) {
    String token = client.call(Command.begin(Action.CREATE, 1)).token();
    return client.call(Command.part(token, new Fragment(creation(length), total, 0)));
  }

  @Test
  void ingressBytesBoundACommand() {
    admitsExactly(Limit.INGRESS_BYTES, HeapCost.MESSAGE + ENTRY + 5000, 5000, this::create);
  }

  @ParameterizedTest
  @EnumSource(names = {"QUEUE_SLOTS", "SUBSCRIPTIONS", "CONNECTION_SUBSCRIPTIONS"})
  void aCommandNeedsAPlaceForEachRecord(Limit limit) {
    admitsExactly(limit, 4, 4, this::readMany);
  }

  @ParameterizedTest
  @EnumSource(names = {"UPLOAD_ENTRIES", "QUEUE_SLOTS"})
  void anUploadsCountMustFit(Limit limit) {
    admitsExactly(limit, 100, 100, count -> client.call(Command.begin(Action.UPDATE, count)));
  }

  @Test
  void readBytesBoundARead() {
    admitsExactly(
        Limit.READ_BYTES,
        HeapCost.ROW + 5000,
        5000,
        size -> client.call(Command.read(rig.stored(size).id())));
  }

  @Test
  void pinnedBytesBoundALargeReadWithoutASpool() {
    rig.with(Limit.SPOOL_BYTES, 1);
    int withoutArrayHeader = 16 * Rig.MIB - 16;
    admitsExactly(
        Limit.PINNED_BYTES,
        HeapCost.row(withoutArrayHeader),
        withoutArrayHeader,
        size -> client.call(Command.readFragment(rig.stored(size).id(), 0)));
  }

  @Test
  void stagingBytesAreReservedForAWholeRecordAtItsFirstPart() {
    admitsExactly(
        Limit.STAGING_BYTES, HeapCost.MESSAGE + ENTRY + 5000, 5000, total -> firstPart(total, 1));
  }

  @Test
  void recordBytesBoundAStagedRecord() {
    admitsExactly(Limit.RECORD_BYTES, 5000, 5000, total -> firstPart(total, 1));
  }

  @Test
  void uploadBytesBoundTheRecordsOfAnUploadTogether() {
    admitsExactly(Limit.UPLOAD_BYTES, 5000, 2000, size -> append(creation(3000), creation(size)));
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 167})
  void witnessBytesBoundAWitness(int limit) {
    admitsExactly(
        Limit.WITNESS_BYTES,
        limit,
        limit,
        size -> client.call(Command.create(List.of(Entry.creation(new byte[size], WITNESS)))));
  }

  @Test
  void aPartMayCarryOneMebibyte() {
    client = rig.client();

    assertThat(firstPart(2 * Rig.MIB, Rig.MIB + 1)).isEqualTo(refused(TOO_LARGE));
    assertThat(firstPart(2 * Rig.MIB, Rig.MIB)).isEqualTo(Reply.OK);
  }

  @Test
  void aReplyMayCarry8MebibytesAndARecordOf1100000Bytes() {
    client = rig.client();
    int witness = rig.stored().current().witness().length;
    long[] ids = LongStream.generate(() -> rig.stored(Rig.MIB - witness).id()).limit(8).toArray();
    assertThat(client.read(ids)).hasSize(8);
    ids[7] = rig.stored(Rig.MIB - witness + 1).id();
    assertThat(client.call(Command.read(ids))).isEqualTo(refused(TOO_LARGE));

    assertThat(client.read(rig.stored(1_100_000).id())).hasSize(1);
    assertThat(client.call(Command.read(rig.stored(1_100_001).id()))).isEqualTo(refused(TOO_LARGE));
  }

  @Test
  void aWritePastTheLimitOfInMemoryStorageIsTooLarge() {
    rig.storage = FaultyStorage.wrap(new InMemoryStorage(128 + WITNESS.length + 5000));
    client = rig.client();

    assertThat(create(5001)).isEqualTo(refused(TOO_LARGE));
    assertThat(create(5000)).matches(Reply::isOk);
  }

  @Test
  void ofSeveralFaultsTheOneThatIsCheckedFirstIsReported() {
    client =
        rig.with(Limit.QUEUE_SLOTS, 3)
            .with(builder -> builder.proofVerifier(candidate -> false))
            .client();
    Entry unproved = rig.stored().candidate();
    Entry stale = rig.stored().current();
    Entry broken = new Entry(rig.stored().id(), WITNESS, WITNESS);
    Entry absent = new Entry(1, WITNESS, WITNESS);
    Entry oversized = new Entry(2, new byte[168], WITNESS);
    Function<List<Entry>, Reply> update = entries -> client.call(Command.update(entries));

    assertThat(update.apply(List.of(oversized, absent, absent)))
        .isEqualTo(refused(INVALID_REQUEST));
    assertThat(update.apply(List.of(absent, oversized))).isEqualTo(refused(TOO_LARGE));
    assertThat(update.apply(List.of(absent, stale, broken, unproved)))
        .isEqualTo(refused(TOO_LARGE));
    assertThat(update.apply(List.of(stale, broken, absent))).isEqualTo(refused(NOT_FOUND));
    assertThat(update.apply(List.of(stale, broken, unproved))).isEqualTo(refused(CONFLICT));
    assertThat(update.apply(List.of(broken, unproved, stale))).isEqualTo(refused(INVALID_WITNESS));
    assertThat(update.apply(List.of(unproved, stale, broken))).isEqualTo(refused(INVALID_PROOF));
  }
}
