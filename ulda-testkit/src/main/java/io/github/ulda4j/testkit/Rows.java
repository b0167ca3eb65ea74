package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the contracts write to an adapter, and how they compare what comes back. */
final class Rows {
  static final int SMALL = 32;
  static final int LARGE = (9 << 20) + 1;
  static final long NO_BOUND = Integer.MAX_VALUE;

  private Rows() {}

  static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    ThreadLocalRandom.current().nextBytes(bytes);
    return bytes;
  }

  static NewResource fresh(int payloadLength) {
    return new NewResource(bytes(163), bytes(payloadLength));
  }

  static List<Resource> insert(StorageAdapter storage, int count) throws Exception {
    return insert(storage, IntStream.range(0, count).mapToObj(i -> fresh(SMALL)).toList());
  }

  /** Returns the records as they should now be stored. */
  static List<Resource> insert(StorageAdapter storage, List<NewResource> batch) throws Exception {
    long[] ids = storage.create(batch);
    assertThat(ids.length).as("number of IDs that create returned").isEqualTo(batch.size());
    return IntStream.range(0, ids.length)
        .mapToObj(i -> new Resource(ids[i], batch.get(i).witness(), batch.get(i).payload()))
        .toList();
  }

  static long[] ids(List<Resource> rows) {
    return rows.stream().mapToLong(Resource::id).toArray();
  }

  static List<@Nullable Resource> read(StorageAdapter storage, long... ids) throws Exception {
    ReadResult result = storage.read(ids, NO_BOUND);
    assertThat(result).as("a read far within its bound").isInstanceOf(ReadResult.Rows.class);
    return ((ReadResult.Rows) result).resources();
  }

  /** Asks for the witnesses of records that must exist, as the server does before a write. */
  static List<StoredWitness> witnesses(StorageAdapter storage, long... ids) throws Exception {
    List<StoredWitness> witnesses = storage.readWitnesses(ids);
    assertThat(witnesses)
        .as("witnesses of existing records")
        .hasSize(ids.length)
        .doesNotContainNull();
    return witnesses;
  }

  /** Returns a valid update of each record. */
  static List<Mutation.Update> updates(StorageAdapter storage, List<Resource> rows, int length)
      throws Exception {
    List<StoredWitness> stored = witnesses(storage, ids(rows));
    return IntStream.range(0, rows.size())
        .mapToObj(i -> update(rows.get(i).id(), stored.get(i), length))
        .toList();
  }

  static Mutation.Update update(long id, StoredWitness expected, int length) {
    return new Mutation.Update(id, expected, bytes(167), bytes(length));
  }

  /** Returns a valid batch that updates and deletes the records by turns. */
  static List<Mutation> mixed(StorageAdapter storage, List<Resource> rows) throws Exception {
    List<Mutation> batch = new ArrayList<>(updates(storage, rows, SMALL));
    for (int i = 1; i < batch.size(); i += 2) {
      batch.set(i, deletion(batch.get(i)));
    }
    return batch;
  }

  static Mutation deletion(Mutation like) {
    return new Mutation.Delete(like.id(), like.expected());
  }

  /** Returns the mutation with a wrong last bit in the witness that it expects. */
  static Mutation stale(Mutation mutation) {
    byte[] witness = mutation.expected().witness().clone();
    witness[witness.length - 1] ^= 1;
    StoredWitness wrong = new StoredWitness(witness, mutation.expected().version());
    return mutation instanceof Mutation.Update update
        ? new Mutation.Update(update.id(), wrong, update.witness(), update.payload())
        : new Mutation.Delete(mutation.id(), wrong);
  }

  static void mustApply(StorageAdapter storage, List<? extends Mutation> batch) throws Exception {
    assertThat(storage.apply(List.copyOf(batch))).as("a valid batch was applied").isTrue();
  }

  static void assertStored(StorageAdapter storage, List<Resource> expected) throws Exception {
    assertStored(storage, ids(expected), expected);
  }

  static void assertStored(
      StorageAdapter storage, long[] ids, List<? extends @Nullable Resource> expected)
      throws Exception {
    assertSame(read(storage, ids), expected);
  }

  static void assertApplied(StorageAdapter storage, List<? extends Mutation> batch)
      throws Exception {
    List<@Nullable Resource> expected = new ArrayList<>();
    for (Mutation mutation : batch) {
      expected.add(
          mutation instanceof Mutation.Update update
              ? new Resource(update.id(), update.witness(), update.payload())
              : null);
    }
    assertStored(storage, batch.stream().mapToLong(Mutation::id).toArray(), expected);
  }

  static void assertSame(
      List<@Nullable Resource> actual, List<? extends @Nullable Resource> expected) {
    assertThat(actual.size()).as("number of rows read").isEqualTo(expected.size());
    for (int i = 0; i < actual.size(); i++) {
      assertThat(describe(actual.get(i))).as("row %d", i).isEqualTo(describe(expected.get(i)));
    }
  }

  /** Stands for a record's content in comparisons, and stays readable for a large one. */
  static String describe(@Nullable Resource row) {
    return row == null
        ? "absent"
        : row.id()
            + ": witness "
            + describe(row.witness())
            + ", payload "
            + describe(row.payload());
  }

  static String describe(byte[] bytes) {
    return bytes.length + " bytes #" + Integer.toHexString(Arrays.hashCode(bytes));
  }
}
