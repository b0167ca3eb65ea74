package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.StoppedEnvironment;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.internal.session.LoginSource.State;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.InMemoryStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/** When the host is asked about a login, on a clock that only the test moves. */
class LoginTest {
  private final Queue<Runnable> questions = new ArrayDeque<>();
  private final List<Boolean> reportedUses = new ArrayList<>();
  private long now;
  private State answer = State.VALID;

  private final StoppedEnvironment environment =
      new StoppedEnvironment() {
        @Override
        public long nanoTime() {
          return now;
        }

        @Override
        public void runPlugin(Object caller, Runnable task) {
          questions.add(task);
        }
      };
  private final Router router =
      new Router(
          new Settings(
              Map.of(),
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
              Path.of("")),
          new InMemoryStorage(),
          environment,
          new Log(environment, false));
  private final Session session = router.open(null, opened -> new Silent()).orElseThrow();
  private final Login login = session.login();

  private void restOnTheAnswer(boolean justAnswered) {
    login.restOn(
        used -> {
          reportedUses.add(used);
          return answer;
        },
        justAnswered);
  }

  private void pass(long millis) {
    now += MILLISECONDS.toNanos(millis);
    login.inspect(now);
  }

  private void answerAll() {
    while (!questions.isEmpty()) {
      questions.remove().run();
    }
  }

  @Test
  void anIdleConnectionCostsNoCall() {
    restOnTheAnswer(true);
    assertThat(login.mayTakeCommand()).isTrue();

    pass(3_600_000);

    assertThat(questions).isEmpty();
  }

  @Test
  void aBusyConnectionAsksEveryFiveSecondsAndNeverWaits() {
    restOnTheAnswer(true);

    for (int second = 0; second < 60; second++) {
      pass(1000);
      assertThat(login.mayTakeCommand()).isTrue();
      answerAll();
    }

    assertThat(reportedUses).hasSize(12);
  }

  @Test
  void nothingIsAcceptedOrSentOnAnAnswerOfTenSecondsAgo() {
    restOnTheAnswer(true);
    pass(9_999);
    assertThat(login.mayTakeCommand()).isTrue();

    pass(1);

    assertThat(login.mayTakeCommand()).isFalse();
    router.submit(session, 1, new Command.Hello());
    assertThat(session.outbox().take()).isNull();
    answerAll();
    assertThat(session.outbox().take()).isNotNull();
  }

  @Test
  void anAnswerIsAsOldAsItsQuestion() {
    restOnTheAnswer(true);
    pass(10_000);
    List<String> ran = new ArrayList<>();
    login.whenChecked(() -> ran.add("before the question"));
    pass(10_000);
    login.whenChecked(() -> ran.add("long after it"));

    questions.remove().run();

    assertThat(ran).containsExactly("before the question");
    answerAll();
    assertThat(ran).containsExactly("before the question", "long after it");
  }

  @Test
  void anAnswerThatWasUnderWayWhenTheHostReportedAChangeDoesNotCount() {
    restOnTheAnswer(true);
    pass(10_000);
    List<String> ran = new ArrayList<>();
    login.whenChecked(() -> ran.add("a command"));
    login.checkAgain();

    questions.remove().run();
    answer = State.REVOKED;
    answerAll();

    assertThat(ran).isEmpty();
    assertThat(session.isClosed()).isTrue();
  }

  @Test
  void aSessionHearsOfALastCommandAndIsLookedAtAgainOnlyWhenItWouldEnd() {
    answer = State.lasting(Duration.ofMinutes(30));
    restOnTheAnswer(false);
    pass(1);
    answerAll();
    login.mayTakeCommand();
    pass(5_000);
    answerAll();
    pass(29 * 60_000);
    assertThat(questions).isEmpty();

    answer = State.EXPIRED;
    pass(60_000);
    answerAll();

    assertThat(reportedUses).containsExactly(false, true, false);
    assertThat(session.isClosing()).isTrue();
  }

  @Test
  void aClientThatIsStillTakingItsOutputIsNotIdle() {
    restOnTheAnswer(true);
    router.submit(session, 1, new Command.Hello());
    answer = State.REVOKED;

    pass(5_000);
    answerAll();

    assertThat(session.isClosed()).isTrue();
  }

  private static final class Silent implements Peer {
    @Override
    public void flush() {}

    @Override
    public void resume() {}

    @Override
    public void abort() {}
  }
}
