package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;

/** Makes and writes records that have owners, as {@link Rows} does for those that have none. */
final class OwnedRows {
  private OwnedRows() {}

  /** Returns a name that has no record yet, even in storage that is not empty. */
  static String newOwner() {
    return "owner-" + UUID.randomUUID();
  }

  static NewResource fresh(@Nullable String owner, int size, Quota quota) {
    return new NewResource(Rows.bytes(163), Rows.bytes(size), owner, quota);
  }

  static List<Resource> insert(StorageAdapter storage, @Nullable String owner, int... sizes)
      throws Exception {
    return Rows.insert(
        storage,
        Arrays.stream(sizes).mapToObj(size -> fresh(owner, size, Quota.UNLIMITED)).toList());
  }

  /** Returns a valid update of the record to that size. */
  static Mutation resize(StorageAdapter storage, Resource row, int size, Quota quota)
      throws Exception {
    return new Mutation.Update(
        row.id(),
        Rows.witnesses(storage, row.id()).get(0),
        Rows.bytes(167),
        Rows.bytes(size),
        quota);
  }

  static Mutation deletion(StorageAdapter storage, Resource row) throws Exception {
    return new Mutation.Delete(row.id(), Rows.witnesses(storage, row.id()).get(0));
  }

  static PortableRecord portable(@Nullable String owner, int size, long version, Instant time) {
    return new PortableRecord(
        new Resource(ResourceIds.random(), Rows.bytes(167), Rows.bytes(size), version, owner),
        owner == null ? null : time);
  }

  static OwnershipStorage.Source source(List<PortableRecord> records) {
    Iterator<PortableRecord> rest = records.iterator();
    return () -> rest.hasNext() ? rest.next() : null;
  }

  static RecordInfo info(PortableRecord record) {
    Resource row = record.resource();
    return new RecordInfo(
        row.id(), row.owner(), row.payload().length, row.version(), record.writtenAt());
  }

  static List<String> describe(List<PortableRecord> records) {
    return records.stream()
        .map(
            record ->
                "%s, version %d, of %s at %s"
                    .formatted(
                        Rows.describe(record.resource()),
                        record.resource().version(),
                        record.resource().owner(),
                        record.writtenAt()))
        .sorted()
        .toList();
  }

  static void assertOverQuota(ThrowingCallable write, String... owners) {
    assertThat(catchThrowable(write))
        .as("the failure of a write past a quota")
        .isInstanceOfSatisfying(
            StorageException.class,
            refusal -> assertThat(refusal.ownersOverQuota()).containsExactlyInAnyOrder(owners));
  }

  /** Returns false if a quota refused the write. */
  static boolean fits(ThrowingCallable write) {
    Throwable failure = catchThrowable(write);
    if (failure != null
        && !(failure instanceof StorageException refusal && !refusal.ownersOverQuota().isEmpty())) {
      throw new AssertionError("a write failed, and not for its quota", failure);
    }
    return failure == null;
  }
}
