package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bounds on waiting for other servers' commits, with a feed that the test plays. */
class FeedLimitsTest {
  @RegisterExtension final Rig rig = new Rig();
  private volatile ChangeFeed.Listener feed;
  private final Map<Long, Long> storedVersions = new ConcurrentHashMap<>();

  @BeforeEach
  void useStorageWithAFeed() {
    rig.storage = FaultyStorage.wrap(new StorageWithFeed());
  }

  @ParameterizedTest
  @ValueSource(ints = {5000, 5001})
  void commitsThatWaitForTheirTurnMayFillTheirBudget(int size) {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.with(Limit.FEED_BYTES, HeapCost.ROW + 5000).watcher(record);
    Entry remote = record.advance(new byte[size]);
    try (Fault held = rig.storage.after(Call.READ).hold()) {
      rig.client().send(Command.read(record.id()));
      held.awaitHits(1);
      feed.committed(List.of(change(remote, 1)));
    }

    if (size == 5000) {
      assertThat(watcher.awaitChange()).isEqualTo(Notification.of(remote));
    } else {
      rig.awaitCloses(CloseReason.MISSED_CHANGE, CloseReason.MISSED_CHANGE);
      rig.awaitLog("Limit.FEED_BYTES");
    }
  }

  @Test
  void aCommitThatIsNeverReportedCostsItsWatchersTheirConnectionsAndBlocksNobody() {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.with(Timeout.FEED_WAIT, 50).watcher(record);
    storedVersions.put(record.id(), 1L);

    assertThat(rig.client().read(record.id())).hasSize(1);

    watcher.awaitDisconnect();
    rig.awaitCloses(CloseReason.MISSED_CHANGE);
    rig.awaitLog("Timeout.FEED_WAIT");
  }

  /** Queued again, it would wait for a commit that waits for the read, which waits behind it. */
  @Test
  void aRepeatedCommitBehindItsSuccessorDoesNotStopTheFeed() {
    OwnedRecord a = rig.stored();
    OwnedRecord b = rig.stored();
    UldaClient watcher = rig.client();
    watcher.read(a.id(), b.id());
    List<Change> both = List.of(change(a.advance(), 1), change(b.advance(), 1));
    storedVersions.putAll(Map.of(a.id(), 1L, b.id(), 2L));
    try (Fault held = rig.storage.after(Call.READ).hold()) {
      rig.client().send(Command.read(a.id(), b.id()));
      held.awaitHits(1);
      feed.committed(both);
      feed.committed(List.of(change(a.advance(), 2)));
      feed.committed(both);
      feed.committed(List.of(change(b.advance(), 2)));
    }

    assertThat(watcher.awaitChange().updated()).hasSize(2);
    assertThat(watcher.awaitChange()).isEqualTo(Notification.of(b.current()));
    assertThat(watcher.awaitChange()).isEqualTo(Notification.of(a.current()));
    assertThat(rig.closes()).isEmpty();
  }

  private static Change change(Entry entry, long version) {
    return new Change.Updated(new Resource(entry.id(), entry.witness(), entry.payload(), version));
  }

  private final class StorageWithFeed extends ForwardingStorage implements ChangeFeed {
    StorageWithFeed() {
      super(rig.records);
    }

    @Override
    public ReadResult read(long[] ids, long maxBytes) {
      List<Resource> rows = ((ReadResult.Rows) super.read(ids, maxBytes)).resources();
      return new ReadResult.Rows(
          rows.stream()
              .map(
                  row ->
                      new Resource(
                          row.id(),
                          row.witness(),
                          row.payload(),
                          storedVersions.getOrDefault(row.id(), 0L)))
              .toList());
    }

    @Override
    public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
      feed = listener;
      return Optional.of(this);
    }

    @Override
    public void catchUp() {}

    @Override
    public void close() {}
  }
}
