package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A host's code that throws or blocks affects only the command or connection that it was asked
 * about.
 */
class PluginFailuresTest {
  @RegisterExtension final Rig rig = new Rig();

  /** The plugins that are asked about a write. */
  enum Plugin {
    WITNESS_VERIFIER,
    PROOF_VERIFIER,
    ACCESS_POLICY
  }

  private void install(Plugin plugin, Callable<Boolean> accepts) {
    rig.with(
        switch (plugin) {
          case WITNESS_VERIFIER ->
              builder ->
                  builder.witnessVerifier(
                      (stored, candidate) ->
                          accepts.call() ? WitnessVerifier.Verdict.ACCEPTED : null);
          case PROOF_VERIFIER -> builder -> builder.proofVerifier(candidate -> accepts.call());
          case ACCESS_POLICY -> builder -> builder.accessPolicy(access -> accepts.call());
        });
  }

  @ParameterizedTest
  @EnumSource
  void aPluginThatThrowsFailsOnlyItsCommand(Plugin plugin) {
    AtomicInteger calls = new AtomicInteger();
    install(
        plugin,
        () ->
            switch (calls.incrementAndGet()) {
              case 1 -> throw new IOException();
              case 2 -> throw new StackOverflowError();
              case 3 -> throw StorageException.unknown("not storage at all");
              default -> true;
            });
    UldaClient client = rig.client();
    Command update = Command.update(List.of(rig.stored().advance()));

    for (int i = 0; i < 3; i++) {
      assertThat(client.call(update)).isEqualTo(refused(STORAGE_ERROR));
    }
    assertThat(rig.storage.calls(Call.APPLY)).isZero();
    assertThat(client.call(update)).isEqualTo(Reply.OK);
  }

  @ParameterizedTest
  @EnumSource
  void pluginsThatBlockDelayOnlyTheirCommandsUntilEveryThreadIsTaken(Plugin plugin)
      throws Exception {
    AtomicInteger blocked = new AtomicInteger();
    AtomicBoolean blocking = new AtomicBoolean(true);
    CountDownLatch release = new CountDownLatch(1);
    install(
        plugin,
        () -> !blocking.get() || (blocked.incrementAndGet() > 0 && release.await(30, SECONDS)));
    UldaClient client = rig.with(Limit.PLUGIN_THREADS, 20).client();
    List<Future<Reply>> replies = new ArrayList<>();
    Runnable send =
        () -> replies.add(rig.client().send(Command.update(List.of(rig.stored().advance()))));
    for (int i = 0; i < 19; i++) {
      send.run();
    }
    eventually(() -> assertThat(blocked).hasValue(19));

    blocking.set(false);
    client.update(rig.stored().advance());

    blocking.set(true);
    send.run();
    send.run();
    eventually(() -> assertThat(blocked).hasValue(20));
    rig.client().hello();
    assertThat(blocked).hasValue(20);

    release.countDown();
    for (Future<Reply> reply : replies) {
      assertThat(outcome(reply)).isEqualTo(Reply.OK);
    }
  }

  @Test
  void aPolicyThatThrowsAtTheNewsOfAWriteChangesNoOutcome() {
    AccessPolicy ungrateful =
        new AccessPolicy() {
          @Override
          public boolean permits(Access access) {
            return true;
          }

          @Override
          public void committed(Access access) throws IOException {
            throw new IOException();
          }

          @Override
          public void failed(Access access, boolean maybeWritten) throws IOException {
            throw new IOException();
          }
        };
    rig.with(builder -> builder.accessPolicy(ungrateful));

    everyOutcomeIsAsUsual();
    rig.awaitLog("The AccessPolicy failed");
  }

  @Test
  void anObserverThatThrowsChangesNoOutcome() {
    rig.with(new ThrowingObserver());

    everyOutcomeIsAsUsual();
    rig.awaitLog("The ServerObserver failed");
  }

  @Test
  void aLoggerThatThrowsChangesNoOutcome() {
    AtomicInteger thrown = rig.with(new ThrowingObserver()).log.breakDown();

    everyOutcomeIsAsUsual();
    assertThat(thrown).hasValueGreaterThan(1);
  }

  private void everyOutcomeIsAsUsual() {
    UldaClient writer = rig.client();
    OwnedRecord record = writer.create(OwnedRecord.random());
    List<UldaClient> watchers = List.of(rig.watcher(record), rig.watcher(record));

    writer.update(record.advance());
    watchers.forEach(
        watcher -> assertThat(watcher.awaitChange()).isEqualTo(Notification.of(record.current())));
    assertThat(writer.call(Command.update(List.of(record.current())))).isEqualTo(refused(CONFLICT));

    rig.storage.after(Call.APPLY).failOnce(new IOException());
    assertThat(writer.call(Command.update(List.of(record.advance())))).isEqualTo(Reply.UNANSWERED);
    watchers.forEach(UldaClient::awaitDisconnect);
  }

  @OnBothTransports
  void aConnectionPolicyThatThrowsOrBlocksAffectsOnlyItsClient(Transport transport)
      throws Exception {
    CountDownLatch release = new CountDownLatch(1);
    rig.with(
        builder ->
            builder.connectionPolicy(
                handshake -> {
                  if (handshake.auth().containsKey("throw")) {
                    throw new IOException();
                  } else if (handshake.auth().containsKey("block")) {
                    release.await();
                  }
                  return Admission.accept();
                }));
    RawClient waiting = rig.open(transport);
    waiting.send("40{\"block\":1}");
    RawClient refused = rig.open(transport);
    refused.send("40{\"throw\":1}", "420[\"ulda:hello\",{}]");

    assertThat(refused.rest()).isEmpty();
    rig.awaitCloses(CloseReason.REFUSED);
    rig.raw(transport).hello();
    release.countDown();
    assertThat(waiting.next().header()).startsWith("40{");
  }

  private static final class ThrowingObserver implements ServerObserver {
    @Override
    public void commandFinished(String command, String outcome, long nanos) {
      throw new IllegalStateException();
    }

    @Override
    public void storageCalled(String call, int commands, long nanos) {
      throw new NoClassDefFoundError();
    }

    @Override
    public void connectionClosed(CloseReason reason) {
      throw new IllegalStateException();
    }
  }
}
