package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.INVALID_WITNESS;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.WitnessChain;
import io.github.ulda4j.testkit.WitnessChain.Mode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RecordsTest extends OnEveryTransport {
  @Test
  void helloIsAnswered() {
    assertThat(connect().call(Command.hello())).isEqualTo(Reply.OK);
  }

  @Test
  void aFullBatchIsReadBackInTheOrderAsked() {
    UldaClient client = connect();
    List<OwnedRecord> records =
        new ArrayList<>(client.create(concat(records(63), List.of(OwnedRecord.random(0)))));

    Collections.reverse(records);

    assertStored(client, records);
  }

  @Test
  void theLargestOrdinaryPayloadSurvives() {
    UldaClient client = connect();
    OwnedRecord record = OwnedRecord.random(1_100_000);

    record.created(client.call(Command.create(List.of(record.current()))).ids().get(0));

    assertStored(client, List.of(record));
  }

  @Test
  void aFirstWitnessIsTakenOnTrust() {
    UldaClient client = connect();
    byte[] witness = {7};

    long id = client.call(Command.create(List.of(Entry.creation(witness, EMPTY)))).ids().get(0);

    assertThat(client.read(id)).containsExactly(new Entry(id, witness, EMPTY));
  }

  @Test
  void modeXMovesOneStepAndModeSUpToFour() {
    UldaClient client = connect();
    OwnedRecord x = client.create(OwnedRecord.random());
    OwnedRecord s = client.create(new OwnedRecord(WitnessChain.random(Mode.S), bytes(8)));

    assertRefused(client, update(x.candidate(2, EMPTY)), CONFLICT);
    assertRefused(client, update(s.candidate(5, EMPTY)), CONFLICT);
    for (int gap = 1; gap <= 4; gap++) {
      client.update(x.advance(), s.advance(gap, EMPTY));
    }

    assertStored(client, List.of(x, s));
  }

  @Test
  void aSpentOrForeignWitnessConflictsAndABrokenOneIsInvalid() {
    UldaClient client = connect();
    for (Mode mode : Mode.values()) {
      WitnessChain chain = WitnessChain.random(mode);
      OwnedRecord record = client.create(new OwnedRecord(chain, bytes(8)));
      client.update(record.advance());

      for (byte[] witness : List.of(chain.at(0), chain.at(1), WitnessChain.random(mode).at(2))) {
        assertRefused(client, update(new Entry(record.id(), witness, EMPTY)), CONFLICT);
      }
      for (byte[] witness : List.of(bytes(3), Arrays.copyOf(chain.at(2), 166), new byte[167])) {
        assertRefused(client, update(new Entry(record.id(), witness, EMPTY)), INVALID_WITNESS);
      }
      assertStored(client, List.of(record));
    }
  }

  @Test
  void aBadLastEntryKeepsTheWholeBatchOut() {
    UldaClient client = connect();
    List<OwnedRecord> records = client.create(records(64));
    List<Entry> good = each(records.subList(0, 63), OwnedRecord::candidate);
    Entry skipsAStep = records.get(63).candidate(2, EMPTY);
    Entry missing = new Entry(ABSENT, skipsAStep.witness(), EMPTY);

    assertRefused(client, Command.update(concat(good, List.of(skipsAStep))), CONFLICT);
    assertRefused(client, Command.update(concat(good, List.of(missing))), NOT_FOUND);

    assertStored(client, records);
  }

  @Test
  void ofClientsThatRaceForARecordExactlyOneWins() {
    List<UldaClient> clients = Stream.generate(this::connect).limit(8).toList();
    OwnedRecord record = clients.get(0).create(OwnedRecord.random());
    for (int round = 0; round < 20; round++) {
      List<Entry> attempts = Stream.generate(record::candidate).limit(8).toList();
      List<CompletableFuture<Reply>> sent =
          IntStream.range(0, 8)
              .mapToObj(i -> clients.get(i).send(update(attempts.get(i))))
              .toList();

      List<Reply> replies = sent.stream().map(CompletableFuture::join).toList();

      assertThat(replies)
          .containsOnlyOnce(Reply.OK)
          .containsOnly(Reply.OK, Reply.refused(CONFLICT));
      record.advance(attempts.get(replies.indexOf(Reply.OK)).payload());
      assertStored(clients.get(0), List.of(record));
    }
  }
}
