package io.github.ulda4j.internal.heap;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JvmCollectorTest {
  private static final int MIB = 1 << 20;

  private final JvmCollector collector = new JvmCollector();

  @Test
  void aFullCollectionCountsLiveDataAndNotTheGarbageThatBusyThreadsMakeRightAfterIt() {
    long before = collector.collectAll();
    byte[] live = new byte[32 * MIB];
    AtomicReference<byte[]> latest = new AtomicReference<>();
    Runnable litter =
        () -> {
          while (!Thread.currentThread().isInterrupted()) {
            latest.set(new byte[64 * 1024]);
          }
        };
    var busy = Stream.generate(() -> new Thread(litter)).limit(8).toList();
    busy.forEach(Thread::start);

    try {
      assertThat(LongStream.generate(collector::collectAll).limit(20).boxed())
          .allSatisfy(bytes -> assertThat((bytes - before) / MIB).isBetween(16L, 44L));
    } finally {
      busy.forEach(Thread::interrupt);
      Reference.reachabilityFence(live);
    }
  }
}
