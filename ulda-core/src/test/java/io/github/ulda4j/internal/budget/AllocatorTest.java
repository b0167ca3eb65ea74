package io.github.ulda4j.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.concurrency.StoppedEnvironment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AllocatorTest {
  private static final long MIB = 1 << 20;

  private final StoppedEnvironment clock = new StoppedEnvironment();
  private final PipelineLock lock = new PipelineLock(clock, new Log(clock, false));
  private final Budget budget = new Budget(Limit.READ_BYTES, 10 * MIB);
  private final Allocator allocator = new Allocator(lock, budget);
  private final Map<String, Reservation> holders = new HashMap<>();
  private final List<String> refused = new ArrayList<>();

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

  @Test
  void aRequestKeepsItsPlaceWhileTheLineMovesAndIsRefusedOnceItStands() {
    ask("first", 10);
    ask("second", 10);
    ask("third", 10);
    ask("fourth", 10);

    release("first");
    clock.ringTimers();
    release("second");
    assertThat(holders).containsOnlyKeys("third");
    clock.ringTimers();
    assertThat(refused).isEmpty();
    clock.ringTimers();
    assertThat(refused).containsExactly("fourth");
  }

  @Test
  void aReleaseUnderAnotherMonitorWakesTheLineOnceAndNothingPollsMeanwhile() {
    ask("first", 10);
    lock.run(() -> allocator.acquire(MIB, granted -> holders.put("second", granted)));
    assertThat(clock.timers()).isZero();

    holders.remove("first").release();
    assertThat(holders).as("that thread must not take the lock").isEmpty();
    clock.ringTimers();

    assertThat(holders).containsOnlyKeys("second");
    assertThat(clock.timers()).isZero();
  }

  @Test
  void thoseThatMayGoOnWithoutAReservationDoSoOneAtATime() {
    ask("holder", 10);
    for (String name : List.of("first", "second")) {
      lock.run(() -> allocator.acquireOrGoOn(MIB, 1, granted -> holders.put(name, granted)));
    }

    clock.ringTimers();
    assertThat(holders).containsOnlyKeys("holder", "first");
    clock.ringTimers();
    assertThat(holders.get("second").amount()).isZero();
  }

  @Test
  void aRequestWhoseBudgetShrinksBelowItStillGetsItsTurn() {
    ask("first", 6);
    ask("large", 8);
    lock.run(() -> budget.setLimit(7 * MIB));

    release("first");

    assertThat(holders.get("large").amount()).isEqualTo(7 * MIB);
  }

  private void ask(String name, int mebibytes) {
    lock.run(
        () ->
            allocator.acquire(
                mebibytes * MIB,
                1,
                100,
                room -> holders.put(name, room),
                refusal -> refused.add(name)));
  }

  private void release(String name) {
    lock.run(holders.remove(name)::release);
  }
}
