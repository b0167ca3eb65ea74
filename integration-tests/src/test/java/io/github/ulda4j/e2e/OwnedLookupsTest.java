package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.e2e.Users.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An owner's reads and updates need no lookup, and a policy never decides by a stale record. */
class OwnedLookupsTest {
  private static final int RUN = 50;
  private static final int FIRST_SIZE = 10;
  private static final int RIVAL_SIZE = 20;

  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @Test
  void anOwnersReadIsOneCall() {
    users.own(Ownership.byPrincipalName());
    OwnedRecord note = users.connect("ann").create(OwnedRecord.random());

    assertThat(users.connect("ann").read(note.id())).containsExactly(note.current());
    assertThat(rig.storage.calls(Call.READ)).isEqualTo(1);
    assertThat(rig.storage.calls(Call.READ_WITNESSES)).isZero();
  }

  @Test
  void aRecordThatCannotBeReadStillLooksAbsentToAStranger() {
    users.own(Ownership.byPrincipalName());
    UldaClient ann = users.connect("ann");
    Command read = Command.read(ann.create(OwnedRecord.random()).id());

    rig.storage.before(Call.READ).fail(new IOException("the payload cannot be decrypted"));

    assertRefused(users.connect("eve"), read, ErrorCode.NOT_FOUND);
    assertRefused(ann, read, ErrorCode.STORAGE_ERROR);
  }

  @Test
  void aReadThatMeetsAnOutageDoesNotWaitForItASecondTime() {
    users.own(Ownership.byPrincipalName());
    UldaClient ann = users.connect("ann");
    Command read = Command.read(ann.create(OwnedRecord.random()).id());

    rig.storage.before(Call.READ).fail(StorageException.unavailable("no connection"));

    assertRefused(ann, read, ErrorCode.STORAGE_ERROR);
    assertThat(rig.storage.calls(Call.READ_WITNESSES)).isZero();
  }

  @Test
  void aRunOfUpdatesThatARuleJudgesIsSparedMostOfItsLookups() throws Exception {
    List<Access.Stored> shown = new CopyOnWriteArrayList<>();
    users.own(Ownership.byPrincipalName());
    rig.with(
        builder ->
            builder.accessPolicy(
                access -> {
                  access.entries().get(0).stored().ifPresent(shown::add);
                  return true;
                }));
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random(0));
    List<Future<Reply>> replies = new ArrayList<>();

    try (Fault held = rig.storage.before(Call.APPLY).holdOnce()) {
      for (int size = 1; size <= RUN; size++) {
        replies.add(ann.send(Command.update(List.of(note.advance(new byte[size])))));
      }
      held.awaitHits(1);
      rig.awaitUsed(Limit.PENDING_COMMANDS, RUN);
    }

    for (int i = 0; i < RUN; i++) {
      assertThat(outcome(replies.get(i))).isEqualTo(Reply.OK);
      assertThat(shown.get(i))
          .returns("ann", Access.Stored::owner)
          .returns((long) i, Access.Stored::size)
          .returns((long) i, Access.Stored::version);
    }
    assertThat(rig.storage.calls(Call.READ_WITNESSES)).isLessThan(RUN / 2);
  }

  @Test
  void aDenialOfAStaleRecordDoesNotCount() throws Exception {
    assertThat(replyAfterRival(FIRST_SIZE)).isEqualTo(Reply.OK);
    assertThat(heard).endsWith("yes to " + RIVAL_SIZE, "committed").doesNotContain("failed");
  }

  @Test
  void norDoesAYesAndThePolicyHearsThatItWasNotUsed() throws Exception {
    assertThat(replyAfterRival(RIVAL_SIZE)).isEqualTo(Reply.refused(ErrorCode.INVALID_PROOF));
    assertThat(heard.stream().filter(event -> event.startsWith("yes")).count())
        .isEqualTo(
            Collections.frequency(heard, "committed") + Collections.frequency(heard, "failed"));
  }

  /** Another server resizes the record between two writes of this one. */
  private Reply replyAfterRival(int deniedSize) throws Exception {
    users.own(Ownership.byPrincipalName());
    rig.with(builder -> builder.accessPolicy(new DeniesSize(deniedSize, heard)));
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random(0));
    Entry first = note.advance(new byte[FIRST_SIZE]);
    Entry rival = note.advance(new byte[RIVAL_SIZE]);
    Future<Reply> reply;
    try (Fault held = rig.storage.after(Call.APPLY).holdOnce()) {
      ann.send(Command.update(List.of(first)));
      reply = ann.send(Command.update(List.of(note.advance())));
      held.awaitHits(1);
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);
      StoredWitness stored = rig.records.readWitnesses(new long[] {note.id()}).get(0);
      Mutation write = new Mutation.Update(note.id(), stored, rival.witness(), rival.payload());
      assertThat(rig.records.apply(List.of(write))).isTrue();
    }
    return outcome(reply);
  }

  private record DeniesSize(long denied, List<String> heard) implements AccessPolicy {
    @Override
    public boolean permits(Access access) {
      long size = access.entries().get(0).stored().map(Access.Stored::size).orElse(-1L);
      heard.add((size == denied ? "no to " : "yes to ") + size);
      return size != denied;
    }

    @Override
    public void committed(Access access) {
      heard.add("committed");
    }

    @Override
    public void failed(Access access, boolean maybeWritten) {
      heard.add("failed");
    }
  }
}
