package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class FaultyStorageTest extends StorageAdapterContract {
  private final Exception failure = new IOException("injected");
  private final InMemoryStorage inner = new InMemoryStorage();
  private final FaultyStorage faulty = FaultyStorage.wrap(inner);

  /** An adapter with no optional capability. */
  private record Plain(InMemoryStorage inner) implements StorageAdapter {
    @Override
    public ReadResult read(long[] ids, long maxBytes) {
      return inner.read(ids, maxBytes);
    }

    @Override
    public List<StoredWitness> readWitnesses(long[] ids) {
      return inner.readWitnesses(ids);
    }

    @Override
    public long[] create(List<NewResource> batch) {
      return inner.create(batch);
    }

    @Override
    public boolean apply(List<Mutation> batch) throws Exception {
      return inner.apply(batch);
    }

    @Override
    public int maxConcurrency() {
      return 3;
    }

    @Override
    public long maxRecordBytes() {
      return 5000;
    }

    @Override
    public void checkReady() {
      throw StorageException.unavailable("read-only");
    }
  }

  @Override
  protected StorageAdapter openStorage() {
    return FaultyStorage.wrap(new InMemoryStorage(64 << 20));
  }

  @Test
  void itHasTheCapabilitiesOfWhatItWrapsAndNoOthers() throws Exception {
    FaultyStorage plain = FaultyStorage.wrap(new Plain(inner));

    assertThat(faulty).isInstanceOf(GroupCommitStorage.class);
    assertThat(plain).isNotInstanceOf(GroupCommitStorage.class);
    assertThat(plain.maxConcurrency()).isEqualTo(3);
    assertThat(plain.maxRecordBytes()).isEqualTo(5000);
    assertThatThrownBy(plain::checkReady).hasMessage("read-only");
    assertThat(plain.openFeed(new FeedRecorder())).isEmpty();
  }

  @Test
  void aFailureBeforeAWriteLeavesNothingAndOneAfterItLeavesTheWrite() throws Exception {
    List<Resource> rows = Rows.insert(inner, 2);
    List<Mutation> batch = Rows.mixed(inner, rows);
    faulty.before(Call.APPLY).failOnce(failure);
    faulty.after(Call.APPLY).failOnce(failure);

    assertThatThrownBy(() -> faulty.apply(batch)).isSameAs(failure);
    Rows.assertStored(inner, rows);
    assertThatThrownBy(() -> ((GroupCommitStorage) faulty).applyGroup(List.of(batch)))
        .isSameAs(failure);
    Rows.assertApplied(inner, batch);
    assertThat(faulty.apply(batch)).isFalse();
    assertThat(faulty.calls(Call.APPLY)).isEqualTo(3);
  }

  @Test
  void aLastingFailureHitsOnlyItsKindOfCallUntilItIsClosed() throws Exception {
    Fault fault = faulty.before(Call.READ).fail(failure);
    List<Resource> rows = Rows.insert(faulty, 1);

    assertThatThrownBy(() -> Rows.assertStored(faulty, rows)).isSameAs(failure);
    assertThatThrownBy(() -> Rows.assertStored(faulty, rows)).isSameAs(failure);
    assertThat(faulty.readWitnesses(Rows.ids(rows))).hasSize(1);
    fault.close();
    Rows.assertStored(faulty, rows);

    assertThat(Call.values()).extracting(faulty::calls).containsExactly(3, 1, 1, 0);
  }

  @Test
  void heldCallsTakeEffectOnlyOnceReleased() throws Exception {
    List<Resource> rows = Rows.insert(inner, 2);
    List<Mutation> batch = Rows.mixed(inner, rows);
    Fault held = faulty.before(Call.APPLY).hold();

    Future<Boolean> first = start(() -> faulty.apply(batch.subList(0, 1)));
    Future<Boolean> second = start(() -> faulty.apply(batch.subList(1, 2)));
    held.awaitHits(2);
    Rows.assertStored(inner, rows);
    held.close();

    assertThat(List.of(first.get(), second.get())).containsOnly(true);
    Rows.assertApplied(inner, batch);
  }

  @Test
  void aSingleHoldLetsLaterCallsPassAndEndsWithTheStorage() throws Exception {
    List<Mutation> batch = Rows.mixed(inner, Rows.insert(inner, 1));
    Fault held = faulty.after(Call.APPLY).holdOnce();

    Future<Boolean> first = start(() -> faulty.apply(batch));
    held.awaitHits(1);

    assertThat(faulty.apply(batch)).isFalse();
    assertThat(first).isNotDone();
    faulty.close();
    assertThat(first.get()).isTrue();
  }

  private static <T> Future<T> start(Callable<T> call) {
    FutureTask<T> task = new FutureTask<>(call);
    new Thread(task).start();
    return task;
  }
}
