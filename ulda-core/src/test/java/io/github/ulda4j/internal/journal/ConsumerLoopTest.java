package io.github.ulda4j.internal.journal;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.NewResource;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsumerLoopTest {
  private final InMemoryStorage storage = new InMemoryStorage();
  private final JournalStorage journal = storage.journal().orElseThrow();
  private boolean fails;
  private final ConsumerLoop loop =
      new ConsumerLoop(
          journal,
          "billing",
          entries -> {
            if (fails) {
              throw new AssertionError("even an error is retried");
            }
          },
          new Log());

  @BeforeEach
  void register() throws Exception {
    journal.register("billing", Long.MAX_VALUE);
  }

  @Test
  void aFailingConsumerWaitsLongerEachTimeUntilItSucceeds() {
    assertThat(pauses(5)).endsWith(ConsumerLoop.LONGEST_IDLE_MILLIS);
    create(1);
    fails = true;
    assertThat(pauses(11))
        .containsExactly(
            100L, 200L, 400L, 800L, 1600L, 3200L, 6400L, 12800L, 25600L, 30000L, 30000L);

    fails = false;
    assertThat(pauses(1)).containsExactly(100L);
  }

  @Test
  void aBacklogIsDeliveredWithoutPausesAndAnIdleJournalIsAskedOnceASecond() {
    create(JournalStorage.DELIVERY_ENTRIES);
    create(1);

    assertThat(pauses(7)).containsExactly(0L, 100L, 200L, 400L, 800L, 1000L, 1000L);
  }

  private List<Long> pauses(int steps) {
    return LongStream.generate(loop::step).limit(steps).boxed().toList();
  }

  private void create(int count) {
    storage.create(Collections.nCopies(count, new NewResource(new byte[1], new byte[0])));
  }
}
