package io.github.ulda4j.internal.stages.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.concurrency.StoppedEnvironment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class StorageWorkersTest {
  private final Queue<BooleanSupplier> workers = new ArrayDeque<>();

  @Test
  void noOtherWorkerStartsBeforeRepliesAreWritten() {
    Environment machine = new Machine();
    Log log = new Log(machine, false);
    PipelineLock lock = new PipelineLock(machine, log);
    CallQueue.Line<Callable<Runnable>, Runnable> line =
        new StorageWorkers(lock, new Diagnostics(lock, log, null), 10, true)
            .newLine(new SingleCalls("read"));
    List<Integer> startedBeforeReply = new ArrayList<>();
    Runnable answer =
        () -> {
          line.add(job(() -> {}));
          lock.afterUnlock(() -> startedBeforeReply.add(workers.size()));
        };
    lock.run(() -> line.add(job(answer)));

    BooleanSupplier first = workers.remove();
    while (startedBeforeReply.isEmpty()) {
      assertThat(first.getAsBoolean()).isTrue();
    }

    assertThat(startedBeforeReply).containsExactly(0);
  }

  private static Job<Callable<Runnable>, Runnable> job(Runnable answer) {
    return new Job<>(() -> answer, 1, 0, Runnable::run, failure -> {});
  }

  /** Its clock stands still, and its workers run only when the test steps them. */
  private final class Machine extends StoppedEnvironment {

    @Override
    public int processors() {
      return 16;
    }

    @Override
    public void runStorageWorker(BooleanSupplier step) {
      workers.add(step);
    }
  }
}
