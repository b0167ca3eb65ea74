package io.github.ulda4j.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** An import into a wrapper that knows nothing of imports. */
class WrappedImportTest {
  private final InMemoryStorage source = new InMemoryStorage();
  private final InMemoryStorage target = new InMemoryStorage();
  private final long[] ids = source.create(List.of(new NewResource(new byte[1], new byte[9])));

  @Test
  void oneThatOnlyLooksAtPayloadsTakesTheRecords() throws IOException {
    assertThat(importInto(reading(byte[]::clone))).isOne();
  }

  @Test
  void oneThatChangesPayloadsRefusesThem() {
    assertRefused(reading(stored -> Arrays.copyOf(stored, stored.length - 1)));
  }

  @Test
  void oneThatCannotReadAPayloadThatItDidNotWriteRefusesThem() {
    assertRefused(
        reading(
            stored -> {
              throw new IllegalArgumentException("not ours");
            }));
  }

  private void assertRefused(StorageAdapter wrapper) {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> importInto(new ForwardingStorageAdapter(wrapper) {}))
        .withMessageContaining("TransformingStorageAdapter");
    assertThat(target.readWitnesses(ids)).containsOnlyNulls();
  }

  private StorageAdapter reading(UnaryOperator<byte[]> decode) {
    return new ForwardingStorageAdapter(target) {
      @Override
      public ReadResult read(long[] wanted, long maxBytes) throws Exception {
        return new ReadResult.Rows(
            ((ReadResult.Rows) super.read(wanted, maxBytes))
                .resources().stream()
                    .map(row -> row.withPayload(decode.apply(row.payload())))
                    .toList());
      }
    };
  }

  private long importInto(StorageAdapter wrapper) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    Administration.of(source).exportTo(file);
    return Administration.of(wrapper).importFrom(new ByteArrayInputStream(file.toByteArray()));
  }
}
