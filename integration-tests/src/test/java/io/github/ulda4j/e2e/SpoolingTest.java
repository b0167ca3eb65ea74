package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.MIB;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.e2e.Users.assertRefused;
import static io.github.ulda4j.e2e.Users.begin;
import static io.github.ulda4j.e2e.Users.firstPart;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Large transfers, with budgets of the heap that hold just one of them. */
class SpoolingTest {
  private static final int LARGE = 5 * MIB;
  private static final int ROOM_FOR_ONE = 9 * MIB;

  @RegisterExtension final Rig rig = new Rig();
  private Path spool;

  @BeforeEach
  void limitTheHeap(@TempDir Path directory) {
    spool = directory.resolve("spool");
    rig.with(Limit.STAGING_BYTES, ROOM_FOR_ONE)
        .with(Limit.PINNED_BYTES, ROOM_FOR_ONE)
        .with(builder -> builder.spoolDirectory(spool));
  }

  @Test
  void uploadsThatTogetherOutgrowTheHeapAreAllStoredOneAfterAnother() throws Exception {
    List<OwnedRecord> records = rig.storedMany(4);
    List<Future<Reply>> commits = new ArrayList<>();
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      records.forEach(record -> commits.add(commitLarge(rig.client(), record)));
      held.awaitHits(1);

      rig.awaitUsed(Limit.SPOOL_BYTES, 3 * LARGE);
      assertThat(rig.storage.calls(Call.APPLY)).isOne();
      assertThat(spool).isEmptyDirectory();
    }

    for (int i = 0; i < records.size(); i++) {
      assertThat(outcome(commits.get(i))).isEqualTo(Reply.OK);
      assertThat(rig.client().readLarge(records.get(i).id())).isEqualTo(records.get(i).current());
    }
  }

  @Test
  void aLoadedCommitIsNotHeldBackBehindThoseThatWaitForItsHeap() throws Exception {
    rig.with(Limit.PENDING_COMMANDS, 2).with(Timeout.OVERLOAD_WAIT, 20_000);
    List<Supplier<Future<Reply>>> staged = new ArrayList<>();
    for (OwnedRecord record : rig.storedMany(5)) {
      UldaClient writer = rig.client();
      String token = writer.stage(Action.UPDATE, List.of(record.advance(new byte[LARGE])));
      staged.add(() -> writer.send(Command.commit(token)));
    }

    List<Future<Reply>> commits;
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      commits = staged.stream().map(Supplier::get).toList();
      held.awaitHits(1);
      rig.awaitLog("Limit.PENDING_COMMANDS");
    }

    for (Future<Reply> commit : commits) {
      assertThat(outcome(commit)).isEqualTo(Reply.OK);
    }
  }

  @Test
  void theRoomKeptForALargeNotificationLeavesSomeForReads() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, 7_000_000).with(Timeout.OVERLOAD_WAIT, 1000);
    List<OwnedRecord> records = rig.storedMany(60);
    UldaClient watcher = rig.watcher(records.get(0));
    UldaClient writer = rig.client();
    List<Entry> entries = records.stream().map(each -> each.advance(new byte[100_000])).toList();
    Future<Reply> commit;
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      commit = writer.send(Command.commit(writer.stage(Action.UPDATE, entries)));
      held.awaitHits(1);

      assertThat(rig.client().read(rig.stored().id())).hasSize(1);
    }
    assertThat(outcome(commit)).isEqualTo(Reply.OK);
    watcher.awaitChange();
  }

  @ParameterizedTest
  @CsvSource({"65, 1", "1, 33"})
  void aNotificationIsNotCountedTwiceWhileItsWriterWaitsForIt(int entries, int watcherCount) {
    rig.with(Limit.OUTBOUND_BYTES, ROOM_FOR_ONE);
    List<OwnedRecord> records = rig.storedMany(entries);
    OwnedRecord large = records.get(0);
    List<UldaClient> watchers =
        Stream.generate(() -> rig.watcher(large)).limit(watcherCount).toList();

    rig.client()
        .update(
            records.stream()
                .map(record -> record.advance(new byte[record.equals(large) ? LARGE : 1]))
                .toArray(Entry[]::new));

    assertThat(rig.closes()).isEmpty();
    watchers.forEach(UldaClient::awaitChange);
  }

  @Test
  void aCommitThatWaitsForHeapKeepsItsPlaceInItsConnection() throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient writer = rig.client();
    Future<Reply> commit;
    Future<Reply> update;
    try (Fault held = rig.storage.before(Call.APPLY).holdOnce()) {
      commitLarge(rig.client(), rig.stored());
      held.awaitHits(1);
      commit = commitLarge(writer, record);
      update = writer.send(Command.update(List.of(record.advance())));
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);

      assertThat(rig.client().read(record.id())).as("a read by someone else").hasSize(1);
    }

    assertThat(List.of(outcome(commit), outcome(update))).containsOnly(Reply.OK);
    assertThat(writer.read(record.id())).containsExactly(record.current());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTotalThatIsOnlyAnnouncedHoldsNoRoom(boolean hasDirectory) throws IOException {
    if (!hasDirectory) {
      breakTheDirectory();
    }
    for (UldaClient idle : List.of(rig.client(), rig.client())) {
      String token = begin(idle, Action.CREATE, 1);
      assertThat(idle.call(firstPart(token, OwnedRecord.random().current(), LARGE)))
          .isEqualTo(Reply.OK);
    }

    assertThat(rig.used(Limit.STAGING_BYTES) + rig.used(Limit.SPOOL_BYTES)).isLessThan(10_000);
    assertRoundTrip();
  }

  @Test
  void smallTransfersStayInTheHeap() {
    rig.with(Limit.STAGING_BYTES, 40 * MIB).with(Limit.PINNED_BYTES, 40 * MIB);
    UldaClient client = rig.client();

    client.stage(Action.CREATE, List.of(OwnedRecord.random(2 * MIB).current()));
    pin(client, rig.stored(2 * MIB));

    assertThat(rig.used(Limit.SPOOL_BYTES)).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void readersOfOneVersionShareOneSnapshot(boolean hasDirectory) throws Exception {
    if (!hasDirectory) {
      breakTheDirectory();
    }
    OwnedRecord record = rig.stored(LARGE);
    List<UldaClient> readers = Stream.generate(rig::client).limit(10).toList();

    List<Future<Reply>> firsts = new ArrayList<>();
    readers.forEach(reader -> firsts.add(reader.send(Command.readFragment(record.id(), 0))));

    for (Future<Reply> first : firsts) {
      assertThat(outcome(first).fragment().total()).isEqualTo(LARGE);
    }
    assertThat(rig.used(Limit.SPOOL_BYTES) + rig.used(Limit.PINNED_BYTES)).isLessThan(2 * LARGE);
    assertThat(readers.get(0).readLarge(record.id())).isEqualTo(record.current());
  }

  @Test
  void anIdleReaderKeepsItsVersionAndLocksNobodyOutOfTheNext() {
    OwnedRecord record = rig.stored(LARGE);
    byte[] before = record.current().payload();
    UldaClient idle = pin(rig.client(), record);
    UldaClient owner = rig.client();

    owner.update(record.advance(payload()));

    assertThat(owner.readLarge(record.id())).isEqualTo(record.current());
    assertThat(idle.call(Command.readFragment(record.id(), MIB)).fragment().entry().payload())
        .isEqualTo(Arrays.copyOfRange(before, MIB, 2 * MIB));
  }

  @Test
  void aSnapshotIsNotSharedWhereAWitnessMayStayTheSame() {
    rig.with(
        builder -> builder.witnessVerifier((stored, next) -> WitnessVerifier.Verdict.ACCEPTED));
    OwnedRecord record = rig.stored(LARGE);
    pin(rig.client(), record);
    Entry sameWitness = new Entry(record.id(), record.current().witness(), payload());
    UldaClient writer = rig.client();

    writer.update(sameWitness);

    assertThat(writer.readLarge(record.id())).isEqualTo(sameWitness);
  }

  @Test
  void aStrangerGetsNothingOfTheSnapshotThatTheOwnerHasPinned() {
    Users users = new Users(rig);
    users.own(Ownership.byPrincipalName());
    UldaClient ann = users.connect("ann");
    OwnedRecord record = ann.create(OwnedRecord.random(LARGE));
    pin(ann, record);

    assertRefused(users.connect("eve"), Command.readFragment(record.id(), 0), NOT_FOUND);
  }

  @Test
  void aReaderThatWaitsForHeapLetsAnUpdateThroughAndThenReadsIt() throws Exception {
    breakTheDirectory();
    rig.with(Timeout.READ_WAIT, 600_000);
    UldaClient holder = pin(rig.client(), rig.stored(LARGE));
    OwnedRecord record = rig.stored(LARGE);
    int reads = rig.storage.calls(Call.READ);
    Future<Reply> waiting = rig.client().send(Command.readFragment(record.id(), 0));
    eventually(() -> assertThat(rig.storage.calls(Call.READ)).isGreaterThan(reads));

    rig.client().update(record.advance(payload()));
    assertThat(waiting).isNotDone();
    holder.close();

    assertThat(outcome(waiting).fragment().entry().witness()).isEqualTo(record.current().witness());
  }

  @Test
  void aDecoratorOfReadsSeesLargePayloadsAndTheyStillLeaveTheHeap() {
    AtomicInteger seen = new AtomicInteger();
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorageAdapter(rig.records) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) throws Exception {
                ReadResult result = super.read(ids, maxBytes);
                seen.addAndGet(result instanceof ReadResult.Rows ? 1 : 0);
                return result;
              }
            });

    for (int i = 0; i < 3; i++) {
      pin(rig.client(), rig.stored(LARGE));
    }

    assertThat(seen).hasValue(3);
    assertThat(rig.used(Limit.SPOOL_BYTES)).isEqualTo(3 * LARGE);
    assertThat(rig.used(Limit.PINNED_BYTES)).isZero();
  }

  @Test
  void aDiskThatFailsRefusesUploadsAndLeavesWhatIsStoredReadable() throws IOException {
    OwnedRecord record = rig.stored(LARGE);
    UldaClient client = rig.client();
    String token = begin(client, Action.UPDATE, 1);
    Files.delete(spool);
    breakTheDirectory();

    assertRefused(client, firstPart(token, record.candidate(), LARGE), TOO_LARGE);

    rig.awaitLog("Could not write to the spool directory");
    assertRefused(client, Command.commit(token), INVALID_REQUEST);
    assertThat(client.readLarge(record.id())).isEqualTo(record.current());
    Files.delete(spool);
    assertRoundTrip();
  }

  @Test
  void aFullSpoolRefusesTheNewcomerAndSparesAnUploadThatMoves() {
    rig.with(Limit.SPOOL_BYTES, LARGE + MIB - 1);
    OwnedRecord record = rig.stored();
    UldaClient first = rig.client();
    String token = first.stage(Action.UPDATE, List.of(record.advance(payload())));
    UldaClient second = rig.client();

    assertRefused(second, part(begin(second, Action.CREATE, 1), MIB, 0), TOO_LARGE);

    rig.awaitLog("Limit.SPOOL_BYTES");
    assertThat(first.call(Command.commit(token))).isEqualTo(Reply.OK);
  }

  @Test
  void anIdlePinYieldsToAnUploadThatNeedsItsRoom() {
    rig.with(Limit.SPOOL_BYTES, LARGE).with(Timeout.TRANSFER_STALL, 100);
    OwnedRecord pinned = rig.stored(LARGE);
    UldaClient idle = pin(rig.client(), pinned);
    UldaClient newcomer = rig.client();

    eventually(() -> assertFirstPartIsTaken(newcomer));

    assertRefused(idle, Command.readFragment(pinned.id(), MIB), INVALID_REQUEST);
    rig.awaitLog("Timeout.TRANSFER_STALL");
  }

  @Test
  void anUploadThatTricklesYieldsHoweverOftenItSends() {
    rig.with(Limit.SPOOL_BYTES, LARGE).with(Timeout.TRANSFER_STALL, 1000);
    UldaClient trickler = rig.client();
    String token = begin(trickler, Action.CREATE, 1);
    AtomicInteger offset = new AtomicInteger();
    while (offset.get() < LARGE - MIB) {
      assertThat(trickler.call(part(token, MIB, offset.getAndAdd(MIB)))).isEqualTo(Reply.OK);
    }
    UldaClient newcomer = rig.client();

    eventually(
        () -> {
          trickler.call(part(token, 1, offset.getAndIncrement()));
          assertFirstPartIsTaken(newcomer);
        });

    assertRefused(trickler, part(token, 1, offset.get()), INVALID_REQUEST);
  }

  @Test
  void oneUserWithManyConnectionsCannotFillTheSpoolAgainstAnother() {
    Users users = new Users(rig);
    rig.with(Limit.SPOOL_BYTES, 3 * LARGE);
    for (int i = 0; i < 3; i++) {
      users.connect("eve").stage(Action.CREATE, List.of(OwnedRecord.random(LARGE).current()));
    }
    UldaClient more = users.connect("eve");
    assertRefused(more, part(begin(more, Action.CREATE, 1), MIB, 0), TOO_LARGE);

    users.connect("ann").create(OwnedRecord.random(LARGE));

    rig.awaitLog("its client held more than its share");
  }

  @Test
  void oneUploadCannotFillTheHeapAgainstAModestOne() throws IOException {
    breakTheDirectory();
    rig.with(Limit.STAGING_BYTES, 100_000);
    rig.client().stage(Action.CREATE, List.of(OwnedRecord.random(98_900).current()));
    UldaClient modest = rig.client();

    String token = modest.stage(Action.CREATE, List.of(OwnedRecord.random(1000).current()));

    assertThat(modest.call(Command.commit(token)).ids()).hasSize(1);
  }

  @Test
  void largeUpdatesWaitForTheirWatchersInsteadOfEvictingThem() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, ROOM_FOR_ONE).with(Timeout.OVERLOAD_WAIT, 600_000);
    OwnedRecord first = rig.stored();
    OwnedRecord second = rig.stored();
    RawClient slow = rig.polling();
    slow.watch(first);
    UldaClient watcher = rig.watcher(second);
    assertThat(outcome(commitLarge(rig.client(), first))).isEqualTo(Reply.OK);

    Future<Reply> commit = commitLarge(rig.client(), second);
    rig.awaitUsed(Limit.PENDING_COMMANDS, 1);
    rig.client().create(OwnedRecord.random(LARGE));
    assertThat(commit).isNotDone();
    for (int frame = 0; frame < LARGE / MIB + 2; frame++) {
      assertThat(slow.next().header()).contains("ulda:changed.part");
    }

    assertThat(outcome(commit)).isEqualTo(Reply.OK);
    assertThat(watcher.awaitChange().updated()).containsExactly(second.current());
    assertThat(rig.closes()).isEmpty();
  }

  @Test
  void aWatcherThatTakesNothingDelaysLargeUpdatesOnlyForAWhile() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, ROOM_FOR_ONE).with(Timeout.OVERLOAD_WAIT, 100);
    OwnedRecord first = rig.stored();
    OwnedRecord second = rig.stored();
    rig.polling().watch(first);
    rig.watcher(second);

    assertThat(outcome(commitLarge(rig.client(), first))).isEqualTo(Reply.OK);
    assertThat(outcome(commitLarge(rig.client(), second))).isEqualTo(Reply.OK);

    rig.awaitCloses(CloseReason.OUTPUT_EVICTED);
  }

  /** Not even root can make a file below a file. */
  private void breakTheDirectory() throws IOException {
    Files.createFile(spool);
  }

  private static void assertFirstPartIsTaken(UldaClient client) {
    assertThat(client.call(part(begin(client, Action.CREATE, 1), MIB, 0))).isEqualTo(Reply.OK);
  }

  private void assertRoundTrip() {
    UldaClient client = rig.client();
    OwnedRecord record = client.create(OwnedRecord.random(LARGE));
    assertThat(client.readLarge(record.id())).isEqualTo(record.current());
  }

  private static Future<Reply> commitLarge(UldaClient client, OwnedRecord record) {
    return client.send(
        Command.commit(client.stage(Action.UPDATE, List.of(record.advance(payload())))));
  }

  private static UldaClient pin(UldaClient client, OwnedRecord record) {
    client.call(Command.readFragment(record.id(), 0)).fragment();
    return client;
  }

  private static Command part(String token, int length, int offset) {
    return Command.part(
        token, new Fragment(Entry.creation(new byte[1], new byte[length]), LARGE, offset));
  }

  private static byte[] payload() {
    return OwnedRecord.random(LARGE).current().payload();
  }
}
