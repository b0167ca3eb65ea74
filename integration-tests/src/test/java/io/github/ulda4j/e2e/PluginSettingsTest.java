package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.AccessBuilder;
import io.github.ulda4j.testkit.CandidateBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.HandshakeBuilder;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where plugins run, what they are handed, and what the log says when they throw. */
class PluginSettingsTest {
  @RegisterExtension final Rig rig = new Rig();

  private final ExecutorService pool =
      Executors.newSingleThreadExecutor(t -> new Thread(t, "host"));
  private final Set<String> threads = ConcurrentHashMap.newKeySet();

  @AfterEach
  void stopPool() {
    pool.shutdownNow();
  }

  @Test
  void everyPolicyAndVerifierRunsOnTheHostsExecutorWhichOutlivesTheServer() {
    rig.with(
        builder ->
            builder
                .pluginExecutor(pool)
                .connectionPolicy(handshake -> note("connect", Admission.accept()))
                .accessPolicy(access -> note("access", true))
                .proofVerifier(candidate -> note("proof", true)));

    rig.client().update(rig.stored().advance());
    rig.server().close();

    assertThat(threads).containsOnly("connect on host", "access on host", "proof on host");
    assertThat(pool.isShutdown()).isFalse();
  }

  @Test
  void workThatTheExecutorRejectsIsRefusedAndNotLeftWaiting() {
    rig.with(builder -> builder.pluginExecutor(pool).accessPolicy(access -> true));
    rig.with(builder -> builder.connectionPolicy(handshake -> Admission.accept()));
    UldaClient client = rig.client();

    pool.shutdown();

    assertThat(client.call(Command.read(1))).isEqualTo(Reply.refused(STORAGE_ERROR));
    assertThatThrownBy(rig::client).isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void aFewConnectionsWhosePolicyCallsBlockLeaveThreadsForTheOthers() {
    CompletableFuture<Boolean> gate = new CompletableFuture<>();
    OwnedRecord record = rig.stored();
    rig.with(Limit.PLUGIN_THREADS, 16);
    rig.with(
        builder ->
            builder.accessPolicy(
                access -> access.entries().get(0).id() == record.id() || gate.join()));
    try {
      for (int connection = 0; connection < 4; connection++) {
        UldaClient blocked = rig.client();
        for (int i = 0; i < 10; i++) {
          blocked.send(Command.create(List.of(OwnedRecord.random().current())));
        }
      }
      rig.awaitUsed(Limit.PENDING_COMMANDS, 40);

      assertThat(rig.client().read(record.id())).containsExactly(record.current());
    } finally {
      gate.complete(false);
    }
  }

  @Test
  void loginsInARowShareTheirThreads() {
    rig.with(builder -> builder.connectionPolicy(handshake -> note("", Admission.accept())));

    for (int i = 0; i < 40; i++) {
      rig.client().close();
    }

    assertThat(threads).hasSizeLessThan(20);
  }

  @Test
  void messagesAreLoggedOnRequestAndStayOnOneLine() {
    rig.with(
        builder ->
            builder
                .logExceptionMessages()
                .accessPolicy(
                    access -> {
                      throw new SQLException("no table \"owner\"\nERROR forged");
                    }));

    rig.client().call(Command.read(1));

    rig.awaitLog("SQLException: no table \"owner\" ERROR forged");
  }

  @Test
  void theCauseOfAStorageExceptionIsLoggedWithoutItsMessage() {
    Exception failure = StorageException.unavailable("it is away", new SQLException("hush"));
    rig.storage.before(FaultyStorage.Call.READ).fail(failure);

    rig.client().call(Command.read(1));

    rig.awaitLog("java.sql.SQLException");
    assertThat(rig.log.text()).contains("it is away").doesNotContain("hush");
  }

  @Test
  void theTestkitBuildsWhatAServerHandsToPlugins() {
    List<Access> accesses = new CopyOnWriteArrayList<>();
    List<ProofVerifier.Candidate> candidates = new CopyOnWriteArrayList<>();
    rig.with(builder -> builder.accessPolicy(accesses::add).proofVerifier(candidates::add));
    OwnedRecord record = rig.stored();
    byte[] stored = record.current().witness();

    rig.client().update(record.advance(new byte[7]));

    assertThat(accesses)
        .containsExactly(new AccessBuilder().entry(Action.UPDATE, record.id(), 7).build());
    assertThat(candidates.get(0))
        .usingRecursiveComparison()
        .isEqualTo(
            new CandidateBuilder()
                .connectionId(accesses.get(0).connectionId())
                .id(record.id())
                .storedWitness(stored)
                .witness(record.current().witness())
                .payload(new byte[7])
                .build());
  }

  @Test
  void aBuiltHandshakeMatchesHeadersInAnyLetterCase() {
    Handshake handshake =
        new HandshakeBuilder().header("X-A", "1").header("x-a", "2").cookie("c", "3").build();

    assertThat(handshake.headers().get("X-a")).containsExactly("1", "2");
    assertThat(handshake.cookie("c")).contains("3");
  }

  private <T> T note(String plugin, T answer) {
    threads.add(plugin + " on " + Thread.currentThread().getName());
    return answer;
  }
}
