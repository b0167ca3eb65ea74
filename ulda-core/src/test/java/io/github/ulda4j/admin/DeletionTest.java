package io.github.ulda4j.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeletionTest {
  private final InMemoryStorage records = new InMemoryStorage();
  private final long[] ids =
      records.create(Collections.nCopies(200, new NewResource(new byte[1], new byte[1])));

  @Test
  void theCountIncludesWhatWasDeletedBeforeTheStorageWasFull() {
    assertThat(Administration.of(new FullOnThirdWrite()).delete(ids)).isEqualTo(200);

    assertThat(records.readWitnesses(ids)).containsOnlyNulls();
  }

  @Test
  void everyDeletionIsForcedSoThatOtherServersWritesCannotHoldItOff() {
    List<Mutation> sent = new ArrayList<>();
    Administration.of(
            new ForwardingStorageAdapter(records) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                batches.forEach(sent::addAll);
                return super.applyGroup(batches);
              }
            })
        .delete(ids);

    assertThat(sent).hasSize(200).allMatch(deletion -> ((Mutation.Delete) deletion).forced());
  }

  @Test
  void aWrapperDoesNotSayThatNothingWasWrittenWhenAPartOfAGroupWas() {
    List<StoredWitness> stored = records.readWitnesses(ids);
    List<List<Mutation>> group =
        List.of(
            List.of(new Mutation.Delete(ids[0], stored.get(0))),
            List.of(new Mutation.Delete(ids[1], stored.get(1))),
            List.of(new Mutation.Delete(ids[2], stored.get(2))));
    ForwardingStorageAdapter wrapper = new ForwardingStorageAdapter(new FullOnThirdWrite()) {};

    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> wrapper.applyGroup(group))
        .extracting(StorageException::kind)
        .isEqualTo(StorageException.Kind.UNKNOWN);
  }

  /** Has only the four required methods. */
  private final class FullOnThirdWrite implements StorageAdapter {
    private int writes;

    @Override
    public ReadResult read(long[] wanted, long maxBytes) {
      return records.read(wanted, maxBytes);
    }

    @Override
    public List<StoredWitness> readWitnesses(long[] wanted) {
      return records.readWitnesses(wanted);
    }

    @Override
    public long[] create(List<NewResource> batch) {
      return records.create(batch);
    }

    @Override
    public boolean apply(List<Mutation> batch) throws Exception {
      if (++writes == 3) {
        throw StorageException.full("the log is full");
      }
      return records.apply(batch);
    }
  }
}
