package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JoinedBatchesTest extends StorageAdapterContract {
  private final List<Integer> batchSizes = new CopyOnWriteArrayList<>();
  private int failingCall = -1;
  private final GroupCommitStorage joined = GroupCommitStorage.joining(new Plain());

  @Override
  protected StorageAdapter openStorage() {
    return GroupCommitStorage.joining(new Plain());
  }

  @Test
  void aGroupIsOneCall() throws Exception {
    List<Mutation> updates = List.copyOf(Rows.updates(joined, Rows.insert(joined, 3), 8));

    assertThat(joined.applyGroup(updates.stream().map(List::of).toList())).containsOnly(true);
    assertThat(batchSizes).containsExactly(3);
  }

  @ParameterizedTest
  @CsvSource({"1, ROLLED_BACK", "3, ROLLED_BACK", "4, UNKNOWN"})
  void aFailureSaysThatNothingWasWrittenOnlyIfThatHoldsForTheGroup(
      int call, StorageException.Kind kind) throws Exception {
    List<Mutation> updates = List.copyOf(Rows.updates(joined, Rows.insert(joined, 3), 8));
    List<List<Mutation>> group =
        List.of(List.of(Rows.stale(updates.get(0))), updates.subList(1, 2), updates.subList(2, 3));
    failingCall = call;

    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> joined.applyGroup(group))
        .returns(kind, StorageException::kind);
  }

  @Test
  void storageWithAFeedIsRefused() {
    StorageAdapter shared =
        new Plain() {
          @Override
          public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
            return Optional.of(new SilentFeed());
          }
        };

    assertThatIllegalStateException()
        .isThrownBy(() -> GroupCommitStorage.joining(shared).openFeed(null))
        .withMessageContaining("applyGroup");
  }

  private class Plain extends ForwardingStorageAdapter {
    Plain() {
      super(new InMemoryStorage(64 << 20));
    }

    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
      assertThat(batches).hasSize(1);
      batchSizes.add(batches.get(0).size());
      if (batchSizes.size() == failingCall) {
        throw StorageException.rolledBack("injected");
      }
      return super.applyGroup(batches);
    }
  }

  private record SilentFeed() implements ChangeFeed {
    @Override
    public void catchUp() {}

    @Override
    public void close() {}
  }
}
