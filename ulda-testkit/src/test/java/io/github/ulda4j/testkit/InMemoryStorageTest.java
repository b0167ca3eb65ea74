package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class InMemoryStorageTest extends StorageAdapterContract {
  /** Room for one record with a first witness of 163 bytes and a payload of 1,000. */
  private final InMemoryStorage small = new InMemoryStorage(128 + 163 + 1000);

  @Override
  protected StorageAdapter openStorage() {
    return new InMemoryStorage(64 << 20);
  }

  @Test
  void aCreateMayFillTheLimitButNotPassIt() throws Exception {
    assertFull(() -> small.create(List.of(Rows.fresh(1001))));

    Rows.assertStored(small, Rows.insert(small, List.of(Rows.fresh(1000))));
  }

  @Test
  void anUpdateMayFillTheLimitButNotPassIt() throws Exception {
    List<Resource> rows = Rows.insert(small, 1);

    // Later witnesses are four bytes longer.
    assertFull(() -> Rows.mustApply(small, Rows.updates(small, rows, 997)));
    Rows.assertStored(small, rows);
    Rows.mustApply(small, Rows.updates(small, rows, 996));
  }

  @Test
  void aDeletionGivesBackAllThatTheRecordTook() throws Exception {
    List<Resource> rows = Rows.insert(small, List.of(Rows.fresh(1000)));

    Rows.mustApply(small, List.of(Rows.deletion(Rows.updates(small, rows, 0).get(0))));

    assertFull(() -> small.create(List.of(Rows.fresh(1001))));
    Rows.assertStored(small, Rows.insert(small, List.of(Rows.fresh(1000))));
  }

  @Test
  void aLimitMustBePositive() {
    assertThatIllegalArgumentException().isThrownBy(() -> new InMemoryStorage(0));
  }

  private static void assertFull(ThrowingCallable write) {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(write)
        .returns(StorageException.Kind.FULL, StorageException::kind);
  }
}
