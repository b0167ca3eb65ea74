package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.TransformingStorageAdapter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class TransformingStorageTest {
  private final InMemoryStorage records = new InMemoryStorage(256 << 20);
  private final SharedStorage.Store shared = new SharedStorage.Store();

  @Nested
  class KeepsRecords extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() {
      return scrambling(records);
    }
  }

  @Nested
  class KeepsOwners extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return scrambling(records);
    }
  }

  @Nested
  class KeepsTheFeed extends ChangeFeedContract {
    @Override
    protected StorageAdapter openStorage() {
      return scrambling(new SharedStorage(shared));
    }
  }

  @Test
  void anImportIsEncodedAndAnExportDecoded() throws Exception {
    InMemoryStorage source = new InMemoryStorage();
    List<Resource> rows = Rows.insert(source, 1);
    byte[] plain = export(source);

    Administration.of(scrambling(records)).importFrom(new ByteArrayInputStream(plain));

    assertThat(Rows.read(records, Rows.ids(rows)).get(0).payload())
        .isEqualTo(scramble(rows.get(0).payload()));
    assertThat(export(scrambling(records))).isEqualTo(plain);
  }

  @Test
  void theBoundOfAReadHoldsForWhatDecodingMakes() throws Exception {
    StorageAdapter expanding = transforming(records, stored -> Arrays.copyOf(stored, 100));
    long[] ids = records.create(List.of(new NewResource(new byte[1], new byte[1])));

    assertThat(((ReadResult.Sizes) expanding.read(ids, 99)).bytes()).containsExactly(100);
    assertThat(expanding.read(ids, 100)).isInstanceOf(ReadResult.Rows.class);
  }

  @Test
  void aCommitThatCannotBeDecodedIsReportedAsLost() throws Exception {
    FeedRecorder heard = new FeedRecorder();
    transforming(
            new SharedStorage(shared),
            stored -> {
              throw new IllegalArgumentException("not ours");
            })
        .openFeed(heard);
    StorageAdapter other = new SharedStorage(shared);
    List<Mutation.Update> batch = Rows.updates(other, Rows.insert(other, 1), 1);

    Rows.mustApply(other, batch);

    assertThatThrownBy(() -> heard.await(Duration.ZERO, batch))
        .hasMessageContaining("lost commits");
  }

  /** A default that it inherited would answer in the server's place. */
  @Test
  void theFeedsListenerForwardsEveryMethod() throws Exception {
    AtomicReference<ChangeFeed.Listener> given = new AtomicReference<>();
    scrambling(
            new SharedStorage(shared) {
              @Override
              public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
                given.set(listener);
                return Optional.empty();
              }
            })
        .openFeed(new FeedRecorder());

    assertThat(given.get().getClass().getMethods()).noneMatch(Method::isDefault);
    assertThat(scrambling(records).ownership().orElseThrow().getClass().getMethods())
        .noneMatch(Method::isDefault);
  }

  private static byte[] export(StorageAdapter storage) throws Exception {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    Administration.of(storage).exportTo(file);
    return file.toByteArray();
  }

  private static StorageAdapter scrambling(StorageAdapter inner) {
    return transforming(inner, TransformingStorageTest::scramble);
  }

  private static byte[] scramble(byte[] bytes) {
    byte[] inverted = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      inverted[i] = (byte) ~bytes[i];
    }
    return inverted;
  }

  private static StorageAdapter transforming(StorageAdapter inner, UnaryOperator<byte[]> both) {
    return new TransformingStorageAdapter(inner) {
      @Override
      protected byte[] encode(byte[] payload) {
        return both.apply(payload);
      }

      @Override
      protected byte[] decode(byte[] stored) {
        return both.apply(stored);
      }
    };
  }
}
