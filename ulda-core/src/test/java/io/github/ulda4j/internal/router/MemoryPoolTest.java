package io.github.ulda4j.internal.router;

import static io.github.ulda4j.Limit.ASSEMBLY_BYTES;
import static io.github.ulda4j.Limit.FEED_BYTES;
import static io.github.ulda4j.Limit.OUTBOUND_BYTES;
import static io.github.ulda4j.Limit.STAGING_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.StoppedEnvironment;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.session.TakesNothing;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.InMemoryStorage;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Who gives up memory when the budgets together are too full. The heap is only charged, not used.
 */
class MemoryPoolTest {
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  private Router router = routerWith(Map.of());

  @Test
  void aLargeBacklogIsClosedPastTheCeiling() {
    Session sender = sessionWithHalfOfTheAssembly();

    charge(FEED_BYTES, HEAP);

    assertThat(sender.isClosed()).isTrue();
  }

  @Test
  void aRaisedLimitLiftsTheCeilingByAsMuch() {
    router = routerWith(Map.of(FEED_BYTES, FEED_BYTES.defaultValue() + HEAP));
    Session sender = sessionWithHalfOfTheAssembly();

    charge(FEED_BYTES, HEAP);
    assertThat(sender.isClosed()).isFalse();

    charge(FEED_BYTES, HEAP);
    assertThat(sender.isClosed()).isTrue();
  }

  @Test
  void aSmallReplyIsNotEvictedForTheRoomThatACommitHasReserved() {
    Session bystander = sessionThatSent(new Command.Hello());
    charge(OUTBOUND_BYTES, OUTBOUND_BYTES.defaultValue() / 2);

    charge(FEED_BYTES, HEAP);

    assertThat(bystander.outbox().isEmpty()).isFalse();
    assertThat(bystander.isClosed()).isFalse();
  }

  @Test
  void aSmallUploadIsNotDiscardedForTheRoomThatACommitHolds() {
    sessionThatSent(new Command.Begin(Action.CREATE, 1));
    charge(STAGING_BYTES, STAGING_BYTES.defaultValue() / 2);
    long withTheUpload = router.usage().get(STAGING_BYTES).used();

    charge(FEED_BYTES, HEAP);

    assertThat(router.usage().get(STAGING_BYTES).used())
        .isGreaterThan(STAGING_BYTES.defaultValue() / 2)
        .isEqualTo(withTheUpload);
  }

  @Test
  void aRaisedLimitDoesNotLiftAFixedAmount() {
    router =
        routerWith(Map.of(Limit.HEAP_BYTES, HEAP, FEED_BYTES, FEED_BYTES.defaultValue() + HEAP));
    Session sender = sessionWithHalfOfTheAssembly();

    charge(FEED_BYTES, HEAP);

    assertThat(sender.isClosed()).isTrue();
  }

  @Test
  void lessMemoryLowersTheDefaultsAndNoLimitThatWasSet() {
    router = routerWith(Map.of(FEED_BYTES, 1000L));

    router.context.budgets.resize(HEAP / 4, HEAP / 4);

    assertThat(router.usage().get(STAGING_BYTES).limit())
        .isEqualTo(STAGING_BYTES.defaultValue(HEAP / 4));
    assertThat(router.usage().get(FEED_BYTES).limit()).isEqualTo(1000);
  }

  private Session sessionWithHalfOfTheAssembly() {
    Session session = sessionThatSent(new Command.Hello());
    session.assembly().charge(ASSEMBLY_BYTES.defaultValue() / 2);
    return session;
  }

  private Session sessionThatSent(Command command) {
    Session session = router.open(null, opened -> new TakesNothing()).orElseThrow();
    router.submit(session, 0, command);
    return session;
  }

  private void charge(Limit limit, long bytes) {
    router.context.lock.run(() -> router.context.budgets.get(limit).charge(bytes));
  }

  private static Router routerWith(Map<Limit, Long> limits) {
    WitnessVerifier verifier = WitnessVerifier.compactV1();
    Settings settings =
        new Settings(
            limits,
            Map.of(),
            verifier,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            Path.of(""));
    Environment environment = new StoppedEnvironment();
    return new Router(settings, new InMemoryStorage(), environment, new Log(environment, false));
  }
}
