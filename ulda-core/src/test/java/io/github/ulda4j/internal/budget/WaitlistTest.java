package io.github.ulda4j.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class WaitlistTest {
  private static final long MIB = 1 << 20;

  private final Environment clock = new StoppedClock();
  private final PipelineLock lock = new PipelineLock(clock, new Log(clock, false));
  private final Waitlist waitlist = new Waitlist(lock, new Budget(Limit.READ_BYTES, 10 * MIB));
  private final Map<String, Reservation> holders = new HashMap<>();

  @Test
  void aRequestThatFitsDoesNotWaitBehindOneThatDoesNot() {
    ask("first", 6);
    ask("large", 8);
    ask("fits", 2);

    assertThat(holders).containsOnlyKeys("first", "fits");
  }

  @Test
  void aRequestThatComesToFitDoesNotWaitBehindOneThatStillDoesNot() {
    ask("first", 6);
    ask("second", 4);
    ask("large", 8);
    ask("later", 2);

    release("second");

    assertThat(holders).containsOnlyKeys("first", "later");
  }

  @Test
  void aStreamOfOvertakersDoesNotStarveALargeRequest() {
    ask("first", 6);
    ask("large", 10);
    ask("overtaker", 2);
    release("first");

    ask("next", 2);
    assertThat(holders).containsOnlyKeys("overtaker");
    release("overtaker");
    assertThat(holders).containsOnlyKeys("large");
    release("large");
    assertThat(holders).containsOnlyKeys("next");
  }

  private void ask(String name, int mebibytes) {
    lock.run(
        () ->
            waitlist.acquire(
                mebibytes * MIB, 1, 0, room -> holders.put(name, room), refusal -> {}));
  }

  private void release(String name) {
    holders.remove(name).release();
  }

  private static final class StoppedClock implements Environment {
    @Override
    public long nanoTime() {
      return 0;
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
      return () -> {};
    }

    @Override
    public void runPlugin(Object caller, Runnable task) {}

    @Override
    public void runStorageWorker(BooleanSupplier step) {}

    @Override
    public void randomBytes(byte[] bytes) {}
  }
}
