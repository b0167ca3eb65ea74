package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AccessPolicyTest {
  private static final Reply DENIED = Reply.refused(ErrorCode.INVALID_PROOF);

  private final FaultyStorage storage = FaultyStorage.wrap(new InMemoryStorage());
  private final List<Event> events = new CopyOnWriteArrayList<>();
  private volatile AccessPolicy rule = access -> true;

  @RegisterExtension
  final UldaServerExtension ulda =
      new UldaServerExtension(
          server ->
              server
                  .storage(storage)
                  .connectionPolicy(handshake -> Admission.accept(() -> "ann"))
                  .accessPolicy(new Recorder()));

  private record Event(String what, String who, List<Access.Entry> entries) {}

  private final class Recorder implements AccessPolicy {
    @Override
    public boolean permits(Access access) throws Exception {
      note("asked", access);
      return rule.permits(access);
    }

    @Override
    public void committed(Access access) throws Exception {
      note("committed", access);
      rule.committed(access);
    }

    @Override
    public void failed(Access access, boolean maybeWritten) {
      note(maybeWritten ? "unknown" : "failed", access);
    }

    private void note(String what, Access access) {
      events.add(new Event(what, access.principal().getName(), access.entries()));
    }
  }

  @Test
  void aCreatorHearsOfAnUpdateByThoseWhomTheHostToldFirst() throws Exception {
    CompletableFuture<Long> told = new CompletableFuture<>();
    CountDownLatch proceed = new CountDownLatch(1);
    rule =
        new AccessPolicy() {
          @Override
          public boolean permits(Access access) {
            return true;
          }

          @Override
          public void committed(Access access) throws InterruptedException {
            if (told.complete(access.entries().get(0).id())) {
              proceed.await();
            }
          }
        };
    OwnedRecord record = OwnedRecord.random();
    UldaClient creator = ulda.connect();
    UldaClient other = ulda.connect();
    creator.send(Command.create(List.of(record.current())));
    record.created(told.get());

    CompletableFuture<Reply> update = other.send(Command.update(List.of(record.advance())));
    other.hello();
    assertThat(ulda.server().usage().get(Limit.PENDING_COMMANDS).used()).isEqualTo(2);
    assertThat(events).extracting(Event::what).containsExactly("asked", "committed");
    proceed.countDown();

    assertThat(update.get()).isEqualTo(Reply.OK);
    assertThat(creator.awaitChange().updated()).containsExactly(record.current());
  }

  private static Event event(String what, Access.Entry... entries) {
    return new Event(what, "ann", List.of(entries));
  }

  @Test
  void itIsAskedAboutEachCommandAndToldOfEachCommitBeforeTheClient() {
    UldaClient client = ulda.connect();
    OwnedRecord a = OwnedRecord.random(3);
    OwnedRecord b = OwnedRecord.random(5);

    client.create(List.of(a, b));
    client.read(b.id());
    client.delete(a.deletion(), b.advance(new byte[7]));

    Access.Entry[] mixed = {
      new RequestedAccess.Item(Action.DELETE, a.id(), 0),
      new RequestedAccess.Item(Action.UPDATE, b.id(), 7)
    };
    assertThat(events)
        .containsExactly(
            event(
                "asked",
                new RequestedAccess.Item(Action.CREATE, 0, 3),
                new RequestedAccess.Item(Action.CREATE, 0, 5)),
            event(
                "committed",
                new RequestedAccess.Item(Action.CREATE, a.id(), 3),
                new RequestedAccess.Item(Action.CREATE, b.id(), 5)),
            event("asked", new RequestedAccess.Item(Action.READ, b.id(), 0)),
            event("asked", mixed),
            event("committed", mixed));
  }

  @Test
  void aStagedWriteIsJudgedOnceByItsWholeSize() {
    UldaClient client = ulda.connect();
    OwnedRecord note = client.create(OwnedRecord.random());
    events.clear();

    client.update(note.advance(new byte[1_500_000]));

    Access.Entry whole = new RequestedAccess.Item(Action.UPDATE, note.id(), 1_500_000);
    assertThat(events).containsExactly(event("asked", whole), event("committed", whole));
  }

  @Test
  void aDenialLooksTheSameWhetherOrNotTheRecordExists() {
    UldaClient owner = ulda.connect();
    OwnedRecord present = owner.create(OwnedRecord.random());
    OwnedRecord absent = OwnedRecord.random();
    absent.created(present.id() ^ 1);
    UldaClient stranger = ulda.connect();
    rule = access -> false;

    for (OwnedRecord record : List.of(present, absent)) {
      List<Entry> update = List.of(record.candidate());
      List<Entry> deletion = List.of(record.deletion());
      List<Entry> creation = List.of(OwnedRecord.random().current());
      assertThat(
              List.of(
                  stranger.call(Command.read(record.id())),
                  stranger.call(Command.readFragment(record.id(), 0)),
                  stranger.call(Command.create(creation)),
                  stranger.call(Command.update(update)),
                  stranger.call(Command.delete(deletion)),
                  stranger.call(Command.commit(stranger.stage(Action.CREATE, creation))),
                  stranger.call(Command.commit(stranger.stage(Action.UPDATE, update))),
                  stranger.call(Command.commit(stranger.stage(Action.DELETE, deletion)))))
          .containsOnly(DENIED);
    }

    assertThat(Stream.of(Call.values()).mapToInt(storage::calls).sum()).isEqualTo(1);
    assertThat(events.subList(2, events.size())).extracting(Event::what).containsOnly("asked");
    rule = access -> true;
    owner.update(present.advance());
    assertThat(stranger.drainChanges()).isEmpty();
  }

  @Test
  void aSlowAnswerKeepsTheOrderOfItsRecordAndDelaysNoOther() throws Exception {
    UldaClient client = ulda.connect();
    OwnedRecord note = client.create(OwnedRecord.random());
    OwnedRecord other = client.create(OwnedRecord.random());
    CountDownLatch answer = new CountDownLatch(1);
    rule = access -> access.entries().get(0).size() != 1 || answer.await(30, SECONDS);

    var slow = client.send(Command.update(List.of(note.advance(new byte[1]))));
    var next = client.send(Command.update(List.of(note.advance(new byte[2]))));
    var read = client.send(Command.read(note.id()));
    client.update(other.advance(new byte[3]));
    assertThat(List.of(slow, next, read)).noneMatch(CompletableFuture::isDone);
    answer.countDown();

    assertThat(read.get(30, SECONDS).entries()).containsExactly(note.current());
    assertThat(List.of(slow.join(), next.join())).containsOnly(Reply.OK);
  }

  @Test
  void eachPermittedWriteThatFailsIsReportedOnce() {
    UldaClient client = ulda.connect();
    OwnedRecord note = client.create(OwnedRecord.random());
    Command update = Command.update(List.of(note.candidate()));
    events.clear();

    assertThat(client.call(Command.update(List.of(note.current()))))
        .isEqualTo(Reply.refused(ErrorCode.CONFLICT));
    storage.before(Call.APPLY).failOnce(StorageException.unavailable("down"));
    assertThat(client.call(update)).isEqualTo(Reply.refused(ErrorCode.STORAGE_ERROR));
    storage.after(Call.APPLY).failOnce(StorageException.unknown("the reply was lost"));
    assertThat(client.call(update)).isEqualTo(Reply.UNANSWERED);

    await()
        .untilAsserted(
            () ->
                assertThat(events)
                    .extracting(Event::what)
                    .containsExactly("asked", "failed", "asked", "failed", "asked", "unknown"));
  }

  @Test
  void anExceptionRefusesACommandButDoesNotUndoACommit() {
    UldaClient client = ulda.connect();
    rule =
        new AccessPolicy() {
          @Override
          public boolean permits(Access access) throws IOException {
            if (access.entries().get(0).action() == Action.DELETE) {
              throw new IOException();
            }
            return true;
          }

          @Override
          public void committed(Access access) throws IOException {
            throw new IOException();
          }
        };

    OwnedRecord note = client.create(OwnedRecord.random());

    assertThat(client.call(Command.delete(List.of(note.deletion()))))
        .isEqualTo(Reply.refused(ErrorCode.STORAGE_ERROR));
    assertThat(client.read(note.id())).containsExactly(note.current());
  }

  @Test
  void aProofVerifierSeesEachEntryWhoseWitnessWasAcceptedAndCanRefuseThemAll() {
    List<ProofVerifier.Candidate> seen = new CopyOnWriteArrayList<>();
    ulda.start(server -> server.proofVerifier(c -> seen.add(c) && c.action() != Action.DELETE));
    UldaClient client = ulda.connect();
    OwnedRecord a = client.create(OwnedRecord.random());
    OwnedRecord b = client.create(OwnedRecord.random());
    Entry update = a.candidate();

    client.call(Command.update(List.of(a.current())));
    assertThat(client.call(Command.delete(List.of(update, b.deletion())))).isEqualTo(DENIED);

    assertThat(seen)
        .extracting(
            c ->
                tuple(
                    c.principal().getName(),
                    c.action(),
                    c.id(),
                    c.storedWitness(),
                    c.witness(),
                    c.payload()))
        .containsExactly(
            tuple(
                "ann",
                Action.UPDATE,
                a.id(),
                a.current().witness(),
                update.witness(),
                update.payload()),
            tuple(
                "ann",
                Action.DELETE,
                b.id(),
                b.current().witness(),
                b.deletion().witness(),
                new byte[0]));
    assertThat(client.read(a.id(), b.id())).containsExactly(a.current(), b.current());
  }
}
