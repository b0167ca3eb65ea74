package io.github.ulda4j.testkit;

import static io.github.ulda4j.testkit.Rows.describe;
import static io.github.ulda4j.testkit.Rows.fresh;
import static io.github.ulda4j.testkit.Rows.insert;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static io.github.ulda4j.testkit.Rows.updates;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The part of {@link StorageAdapterContract} that is for {@link PiecewiseStorage}. */
abstract class PiecewiseReadsContract {
  abstract StorageAdapter adapter();

  @Test
  void aReadInPiecesGivesThePayloadWithWhatALookupGives() throws Exception {
    PiecewiseStorage storage = piecewise();
    for (int size : new int[] {0, 1, Math.min(large(), 1 << 20), large()}) {
      Resource row = insert(storage, List.of(fresh(size))).get(0);
      ByteArrayOutputStream payload = new ByteArrayOutputStream();

      StoredWitness read = storage.readInPieces(row.id(), payload);

      assertThat(describe(payload.toByteArray())).isEqualTo(describe(row.payload()));
      assertThat(summary(read)).isEqualTo(summary(Rows.witnesses(storage, row.id()).get(0)));
    }
  }

  @Test
  void aReadInPiecesOfAnAbsentRecordGivesNull() throws Exception {
    ByteArrayOutputStream payload = new ByteArrayOutputStream();

    assertThat(piecewise().readInPieces(ResourceIds.random(), payload)).isNull();
    assertThat(payload.size()).as("bytes written").isZero();
  }

  @Test
  void aReadInPiecesStaysWithOneVersionWhileTheRecordChanges() throws Exception {
    PiecewiseStorage storage = piecewise();
    Resource row = insert(storage, List.of(fresh(large()))).get(0);
    List<Mutation.Update> update = updates(storage, List.of(row), large());
    FutureTask<?> write =
        new FutureTask<>(
            () -> {
              mustApply(storage, update);
              return true;
            });
    AtomicBoolean begun = new AtomicBoolean();
    ByteArrayOutputStream payload =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int offset, int length) {
            if (!begun.getAndSet(true)) {
              new Thread(write).start();
              // Storage may make the writer wait for this read instead.
              Waits.until(Duration.ofSeconds(3), write::isDone);
            }
            super.write(bytes, offset, length);
          }
        };

    StoredWitness read = requireNonNull(storage.readInPieces(row.id(), payload));

    assertThat(describe(payload.toByteArray())).isEqualTo(describe(row.payload()));
    assertThat(read.witness()).isEqualTo(row.witness());
    write.get();
  }

  @Test
  void aStreamThatFailsEndsItsReadAndHarmsNoOther() throws Exception {
    PiecewiseStorage storage = piecewise();
    Resource row = insert(storage, List.of(fresh(large()))).get(0);
    OutputStream full =
        new OutputStream() {
          @Override
          public void write(int oneByte) throws IOException {
            throw new IOException("the disk is full");
          }
        };

    assertThat(catchThrowable(() -> storage.readInPieces(row.id(), full)))
        .as("what the read threw")
        .isNotNull();
    assertThat(storage.readInPieces(row.id(), OutputStream.nullOutputStream())).isNotNull();
  }

  private PiecewiseStorage piecewise() {
    assumeTrue(
        adapter() instanceof PiecewiseStorage piecewise && piecewise.readsInPieces(),
        "the adapter does not read in pieces");
    return (PiecewiseStorage) adapter();
  }

  private int large() {
    return (int) Math.min(Rows.LARGE, adapter().maxRecordBytes());
  }

  private static String summary(@Nullable StoredWitness stored) {
    return stored == null
        ? "absent"
        : describe(stored.witness()) + ", version " + stored.version() + ", " + stored.metadata();
  }
}
