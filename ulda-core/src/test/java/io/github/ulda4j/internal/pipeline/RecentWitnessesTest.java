package io.github.ulda4j.internal.pipeline;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Resource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecentWitnessesTest {
  private static final byte[] BYTE = {1};
  private static final long[] IDS = {1};

  private final ManualClock clock = new ManualClock();
  private final PipelineContext context =
      new PipelineContext(
          new Settings(
              Map.of(),
              Map.of(),
              WitnessVerifier.compactV1(),
              null,
              null,
              null,
              null,
              null,
              Path.of(System.getProperty("java.io.tmpdir"))),
          new InMemoryStorage(),
          clock,
          new Log(clock, false));

  @ParameterizedTest
  @CsvSource({"10, 1", "11, 0"})
  void aWitnessIsGuessedForTenSecondsThoughNoLaterCommitSweepsItOut(int seconds, int guesses) {
    context.lock.run(
        () ->
            context.recent.remember(
                List.of(new Change.Updated(new Resource(1, BYTE, BYTE, 1))), false));

    clock.now += SECONDS.toNanos(seconds);
    context.lock.run(() -> context.storage.readWitnesses(IDS, found -> {}, failure -> {}));

    assertThat(context.lock.call(() -> context.recent.take(IDS))).hasSize(guesses);
  }

  /** Runs all work on the caller's thread, and rings no alarm. */
  private static final class ManualClock implements Environment {
    long now;

    @Override
    public long nanoTime() {
      return now;
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
      return () -> {};
    }

    @Override
    public void runPlugin(Object caller, Runnable task) {
      task.run();
    }

    @Override
    public void runStorageWorker(BooleanSupplier step) {
      while (step.getAsBoolean()) {
        Thread.onSpinWait();
      }
    }

    @Override
    public void randomBytes(byte[] bytes) {
      ThreadLocalRandom.current().nextBytes(bytes);
    }
  }
}
