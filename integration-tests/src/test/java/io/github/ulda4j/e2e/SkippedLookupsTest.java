package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.WitnessVerifier.Verdict;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A busy server needs no lookup to write a watched record, and gives the same reply without one.
 */
class SkippedLookupsTest {
  private static final int RUN = 50;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aRunOfUpdatesIsSparedMostOfItsLookups() throws Exception {
    pipelineUpdates();

    assertThat(rig.storage.calls(Call.READ_WITNESSES)).isLessThan(RUN / 2);
  }

  @Test
  void soIsOneThatAVerifierPluginChecks() throws Exception {
    rig.with(builder -> builder.proofVerifier(candidate -> true));

    pipelineUpdates();

    assertThat(rig.storage.calls(Call.READ_WITNESSES)).isLessThan(RUN / 2);
  }

  @Test
  void theFirstUpdateOfARecordThatWasReadOrCreatedNeedsNoLookup() throws Exception {
    UldaClient watcher = rig.client();
    List<OwnedRecord> records = new ArrayList<>(rig.storedMany(RUN));
    records.forEach(record -> watcher.read(record.id()));
    Stream.generate(OwnedRecord::random).limit(RUN).map(watcher::create).forEach(records::add);

    assertThat(lookupsToUpdateInTurn(records)).isLessThan(RUN / 2);
  }

  @Test
  void noMoreWitnessesAreKnownThanTheLimitAllows() throws Exception {
    UldaClient watcher = rig.with(Limit.KNOWN_WITNESSES, 5).client();
    List<OwnedRecord> records = rig.storedMany(RUN);
    records.forEach(record -> watcher.read(record.id()));

    assertThat(lookupsToUpdateInTurn(records)).isEqualTo(RUN);
  }

  @Test
  void aWitnessThatWasForgottenIsNotReplacedByAnotherRecords() throws Exception {
    AtomicInteger refusals = new AtomicInteger();
    WitnessVerifier counting =
        (stored, candidate) -> {
          Verdict verdict = WitnessVerifier.compactV1().verify(stored, candidate);
          refusals.addAndGet(verdict == Verdict.ACCEPTED ? 0 : 1);
          return verdict;
        };
    rig.with(Limit.KNOWN_WITNESSES, 5).with(builder -> builder.witnessVerifier(counting));
    UldaClient watcher = rig.client();
    List<OwnedRecord> records = rig.storedMany(RUN);
    records.forEach(record -> watcher.read(record.id()));

    lookupsToUpdateInTurn(records);

    assertThat(refusals).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatAVerifierSaysAboutAWrongGuessDoesNotCount(boolean byThrowing) throws Exception {
    OwnedRecord record = rig.stored();
    Entry first = record.advance();
    WitnessVerifier refusesAfterFirst =
        (stored, candidate) -> {
          if (!Arrays.equals(stored, first.witness())) {
            return Verdict.ACCEPTED;
          } else if (byThrowing) {
            throw new IOException();
          }
          return Verdict.CONFLICT;
        };
    rig.with(builder -> builder.witnessVerifier(refusesAfterFirst));

    assertThat(replyAfterRival(first, record.advance(), record.advance())).isEqualTo(Reply.OK);
  }

  @Test
  void aVerifierThatRefusesARightGuessIsAskedOnce() throws Exception {
    AtomicInteger asked = new AtomicInteger();
    rig.with(builder -> builder.proofVerifier(candidate -> asked.incrementAndGet() == 1));
    OwnedRecord record = rig.stored();
    RawClient client = rig.webSocket();

    client.send(Packets.commands(2, "update", i -> List.of(record.advance())));

    assertThat(client.ack(0)).isEqualTo(RawClient.OK);
    assertThat(client.ack(1)).isEqualTo(Packets.refusal(ErrorCode.INVALID_PROOF));
    assertThat(asked).hasValue(2);
  }

  @Test
  void storageThatChangesThePayloadsSizeFailsOneGuessAndGetsNoMore() throws Exception {
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorageAdapter(rig.records) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                Mutation.Update update = (Mutation.Update) batches.get(0).get(0);
                return super.applyGroup(List.of(List.of(update.withPayload(new byte[1]))));
              }
            });

    pipelineUpdates();

    assertThat(rig.storage.calls(Call.APPLY)).isEqualTo(RUN + 1);
  }

  @Test
  void aWriteThatContinuesAnotherServersIsAccepted() throws Exception {
    OwnedRecord record = rig.stored();

    assertThat(replyAfterRival(record.advance(), record.advance(), record.advance()))
        .isEqualTo(Reply.OK);
  }

  @Test
  void aWriteThatAnotherServerHasOvertakenIsAConflict() throws Exception {
    OwnedRecord record = rig.stored();
    Entry first = record.advance();
    Entry loser = record.candidate();

    assertThat(replyAfterRival(first, record.advance(), loser)).isEqualTo(refused(CONFLICT));
    assertThat(rig.client().read(record.id())).containsExactly(record.current());
  }

  @Test
  void anOutageThatBeganWhileStorageWasIdleIsFoundBeforeTheWrite() {
    UldaClient client = rig.client();
    OwnedRecord record = rig.stored();
    client.update(record.advance());
    Instant idle = Instant.now().plusMillis(20);
    eventually(() -> assertThat(Instant.now()).isAfter(idle));
    rig.storage.before(Call.READ_WITNESSES).fail(new IOException());
    rig.storage.before(Call.APPLY).fail(new IOException());

    assertThat(client.call(Command.update(List.of(record.advance()))))
        .isEqualTo(refused(STORAGE_ERROR));
  }

  /** Each update also names one record that all share, so that no two share a lookup. */
  private int lookupsToUpdateInTurn(List<OwnedRecord> records) throws IOException {
    OwnedRecord shared = rig.stored();
    RawClient client = rig.webSocket();
    client.send(
        Packets.commands(
            records.size(), "update", i -> List.of(shared.advance(), records.get(i).advance())));
    for (int i = 0; i < records.size(); i++) {
      assertThat(client.ack(i)).isEqualTo(RawClient.OK);
    }
    return rig.storage.calls(Call.READ_WITNESSES);
  }

  private void pipelineUpdates() throws IOException {
    OwnedRecord record = rig.stored();
    RawClient client = rig.webSocket();
    client.send(Packets.commands(RUN, "update", i -> List.of(record.advance())));
    for (int i = 0; i < RUN; i++) {
      assertThat(client.ack(i)).isEqualTo(RawClient.OK);
    }
  }

  /** Another server writes {@code rival} between two writes of this one. */
  private Reply replyAfterRival(Entry first, Entry rival, Entry second) throws Exception {
    UldaClient client = rig.client();
    Future<Reply> reply;
    try (Fault held = rig.storage.after(Call.APPLY).holdOnce()) {
      client.send(Command.update(List.of(first)));
      reply = client.send(Command.update(List.of(second)));
      held.awaitHits(1);
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);
      StoredWitness stored = new StoredWitness(first.witness());
      Mutation write = new Mutation.Update(rival.id(), stored, rival.witness(), rival.payload());
      assertThat(rig.records.apply(List.of(write))).isTrue();
    }
    return outcome(reply);
  }
}
