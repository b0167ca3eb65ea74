package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps updating and reading one small record. Closing it fails if it was ever refused. */
final class SteadyClient implements AutoCloseable {
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger rounds = new AtomicInteger();
  private final UldaClient client;
  private final OwnedRecord record;
  private final Future<?> loop;

  SteadyClient(ServerProcess server) {
    client = server.connect();
    record = client.create(OwnedRecord.random());
    loop = thread.scheduleWithFixedDelay(this::round, 0, 10, TimeUnit.MILLISECONDS);
  }

  /** Waits for a whole round that begins after this call. */
  void awaitRound() {
    int target = rounds.get() + 2;
    await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(ServerProcess.PATIENCE)
        .until(() -> rounds.get() >= target || loop.isDone());
    if (loop.isDone()) {
      assertThat(loop).succeedsWithin(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    try {
      awaitRound();
    } finally {
      thread.shutdownNow();
      client.close();
    }
  }

  private void round() {
    client.update(record.advance());
    assertThat(client.read(record.id())).containsExactly(record.current());
    rounds.incrementAndGet();
  }
}
