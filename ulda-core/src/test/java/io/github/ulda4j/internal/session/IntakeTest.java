package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.github.ulda4j.Limit;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.StoppedEnvironment;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.InMemoryStorage;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Packets that grow a MiB at a time, in the 48 MiB that a heap of 256 MiB gives them. */
class IntakeTest {
  private static final int MIB = 1 << 20;

  private long now;
  private final StoppedEnvironment clock =
      new StoppedEnvironment() {
        @Override
        public long nanoTime() {
          return now;
        }
      };
  private final Router router =
      new Router(
          new Settings(
              Map.of(Limit.HEAP_BYTES, 256L * MIB),
              Map.of(),
              WitnessVerifier.compactV1(),
              null,
              null,
              null,
              null,
              null,
              null,
              null,
              null,
              null),
          new InMemoryStorage(),
          clock,
          new Log(clock, false));

  @Test
  void aSlowSenderKeepsItsTurnAndOnlyLargePacketsWaitForIt() {
    Session slow = sending(1, 14);
    Session large = sending(2, 14);

    for (int round = 0; round < 100; round++) {
      pass(100, slow);
      assertThat(large.isPaused()).isTrue();
    }

    assertThat(sending(3, 1).isPaused()).isFalse();
    slow.assembly().finish();
    router.submit(slow, 0, new Command.Hello());
    assertThat(large.isPaused()).as("without waiting for a timer").isFalse();
  }

  @Test
  void aSenderThatHesitatesIsWaitedForAndOneThatHasStoppedIsNot() {
    Session first = sending(1, 17);
    Session second = sending(2, 17);
    pass(100);
    assertThat(grow(second, 17)).as("there is room for both").isTrue();
    Session third = sending(3, 17);

    pass(1000);
    assertThat(third.isPaused()).isTrue();
    assertThat(first.isClosed()).isFalse();

    pass(1000);
    assertThat(third.isPaused()).isFalse();
  }

  @Test
  void aClientWithManyPacketsLosesTheTurnToAnotherAndIsClosedInItsPlace() {
    Session slow = sending(1, 17);
    List<Session> others = Stream.generate(() -> sending(1, 17)).limit(14).toList();
    Session modest = sending(2, 14);

    for (int round = 0; round < 20; round++) {
      pass(100, slow);
    }

    assertThat(grow(modest, 14)).isTrue();
    assertThat(modest.isClosed()).isFalse();
    assertThat(Stream.concat(Stream.of(slow), others.stream())).anyMatch(Session::isClosed);
  }

  /** Opens a session from that host, which sends until it has that many MiB or is paused. */
  private Session sending(int host, int mebibytes) {
    InetAddress address =
        assertDoesNotThrow(() -> InetAddress.getByAddress(new byte[] {10, 0, 0, (byte) host}));
    Session session = router.open(address, opened -> new TakesNothing()).orElseThrow();
    grow(session, mebibytes);
    return session;
  }

  private static boolean grow(Session session, int mebibytes) {
    while (!session.isPaused()
        && !session.isClosed()
        && session.assembly().bytes() < (long) mebibytes * MIB) {
      session.assembly().charge(MIB);
      session.mayReadOn();
    }
    return session.assembly().bytes() >= (long) mebibytes * MIB;
  }

  /** Lets time pass, in which these sessions send at 20 kB/s. */
  private void pass(int millis, Session... slowSenders) {
    now += MILLISECONDS.toNanos(millis);
    for (Session session : slowSenders) {
      if (!session.isPaused()) {
        session.assembly().charge(20L * millis);
        session.mayReadOn();
      }
    }
    clock.ringTimers();
  }
}
