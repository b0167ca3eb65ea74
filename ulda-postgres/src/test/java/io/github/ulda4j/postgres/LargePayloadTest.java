package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LargePayloadTest extends Fixtures {
  private static final int SIZE = (32 << 20) + 1;

  @Test
  void itIsWrittenWithNoCopyAndReadWithOneInPieces() {
    PostgresStorage storage = open();
    long small = create(storage, "small");
    byte[] payload = new byte[SIZE];
    new Random(1).nextBytes(payload);

    long start = allocated();
    long id = storage.create(List.of(new NewResource(bytes("witness"), payload)))[0];
    boolean applied = storage.apply(List.of(update(storage, id, payload)));
    ReadResult over = storage.read(new long[] {id, 1, small}, SIZE + 4);
    long written = allocated();
    ReadResult fits = storage.read(new long[] {id, 1, small}, SIZE + 5);
    long read = allocated();

    assertThat(applied).isTrue();
    assertThat(((ReadResult.Sizes) over).bytes()).containsExactly(SIZE, -1, 5);
    var rows = ((ReadResult.Rows) fits).resources();
    assertThat(Arrays.mismatch(rows.get(0).payload(), payload)).isEqualTo(-1);
    assertThat(rows.get(1)).isNull();
    assertThat(rows.get(2).payload()).isEqualTo(bytes("small"));
    assertThat(written - start).isLessThan(SIZE / 8);
    // The driver gets a statement's first result as text, which is one trip of the eight.
    assertThat(read - written).isLessThan(SIZE * 5L / 2);
  }

  private static long allocated() {
    return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
  }
}
