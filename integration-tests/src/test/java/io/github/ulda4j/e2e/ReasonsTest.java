package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Users.begin;
import static io.github.ulda4j.e2e.Users.create;
import static io.github.ulda4j.e2e.Users.firstPart;
import static io.github.ulda4j.e2e.Users.resize;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Action;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.AccessBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The host learns why a command was refused or a connection closed, and whose it was. */
class ReasonsTest {
  @RegisterExtension final Rig rig = new Rig();

  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final BlockingQueue<AuditListener.Event> refusals = new LinkedBlockingQueue<>();
  private final BlockingQueue<AuditListener.Closed> closes = new LinkedBlockingQueue<>();

  ReasonsTest() {
    rig.with(new UldaMetrics(registry));
    rig.with(builder -> builder.auditListener(new Recorder()));
  }

  private final class Recorder implements AuditListener {
    @Override
    public void commandFinished(Event event) {
      if (event.reason() != null) {
        refusals.add(event);
      }
    }

    @Override
    public void connectionClosed(Closed event) {
      closes.add(event);
    }
  }

  private static <T> T next(BlockingQueue<T> events) throws InterruptedException {
    T event = events.poll(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(event).as("an audit event").isNotNull();
    return event;
  }

  private double counted(String reason, String limit) {
    Counter counter =
        registry.find("ulda.refusals").tags("reason", reason, "limit", limit).counter();
    return counter == null ? 0 : counter.count();
  }

  private AuditListener.Event assertRefused(
      UldaClient client, Command command, ErrorCode code, String reason) throws Exception {
    return assertRefused(client, command, code, reason, null);
  }

  /** Checks the reply, the audit event and the counter. */
  private AuditListener.Event assertRefused(
      UldaClient client, Command command, ErrorCode code, String reason, Limit limit)
      throws Exception {
    String limitTag = limit == null ? "none" : limit.name().toLowerCase(Locale.ROOT);
    double before = counted(reason, limitTag);

    Users.assertRefused(client, command, code);

    AuditListener.Event event = next(refusals);
    assertThat(event.outcome()).isEqualTo(code.wireName());
    assertThat(event.reason().label()).isEqualTo(reason);
    assertThat(event.limit()).isEqualTo(limit);
    Rig.eventually(() -> assertThat(counted(reason, limitTag)).isEqualTo(before + 1));
    return event;
  }

  @Test
  void theCausesOfTooLargeAreToldApart() throws Exception {
    Users users = new Users(rig);
    users.own(Ownership.byPrincipalName().withQuota(Quota.ofBytes(1000)));
    rig.with(Limit.RECORD_BYTES, 100).with(Limit.CONNECTION_SUBSCRIPTIONS, 2);
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random(1));
    ErrorCode code = ErrorCode.TOO_LARGE;

    assertRefused(ann, resize(note, 1001), code, "quota");
    assertRefused(
        ann, firstPart(begin(ann, Action.UPDATE, 1), note.candidate(), 1001), code, "quota");
    assertRefused(
        ann,
        firstPart(begin(ann, Action.UPDATE, 1), note.candidate(), 101),
        code,
        "limit",
        Limit.RECORD_BYTES);
    assertRefused(ann, Command.read(1, 2), code, "limit", Limit.CONNECTION_SUBSCRIPTIONS);
    assertRefused(ann, Command.begin(Action.CREATE, 65), code, "protocol_limit");
    rig.storage.before(Call.APPLY).failOnce(StorageException.full("no room"));
    assertRefused(ann, resize(note, 2), code, "storage_full");
    begin(ann, Action.UPDATE, 1);
    assertRefused(ann, Command.begin(Action.UPDATE, 1), code, "upload_open");
  }

  @Test
  void aBudgetThatOthersHaveFilledIsAnOverload() throws Exception {
    rig.with(Limit.PENDING_COMMANDS, 1).with(Timeout.OVERLOAD_WAIT, 20);
    try (FaultyStorage.Fault stuck = rig.storage.before(Call.READ).hold()) {
      var unused = rig.client().send(Command.read(rig.stored().id()));
      stuck.awaitHits(1);

      assertRefused(
          rig.client(), create(1), ErrorCode.TOO_LARGE, "overload", Limit.PENDING_COMMANDS);
    }
  }

  @Test
  void theHostIsToldOfAHiddenRecordAndTheClientIsNot() throws Exception {
    Users users = new Users(rig);
    users.own(Ownership.byPrincipalName());
    OwnedRecord note = users.connect("ann").create(OwnedRecord.random());
    UldaClient bob = users.connect("bob");

    assertRefused(bob, resize(note, 1), ErrorCode.NOT_FOUND, "not_owner");
    assertRefused(bob, Command.read(note.id()), ErrorCode.NOT_FOUND, "not_owner");
    assertRefused(bob, Command.read(note.id() ^ 1), ErrorCode.NOT_FOUND, "absent");
  }

  @Test
  void eachGuardOfAWriteIsNamed() throws Exception {
    Users users = new Users(rig);
    users.own(Ownership.byPrincipalName().withSharing(Sharing.READ));
    rig.with(
        builder ->
            builder
                .accessPolicy(access -> access.entries().get(0).size() != 1)
                .proofVerifier(
                    candidate -> {
                      if (candidate.payload().length == 3) {
                        throw new IllegalStateException();
                      }
                      return candidate.payload().length != 2;
                    }));
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random(9));
    Entry garbled = new Entry(note.id(), new byte[1], new byte[9]);

    assertRefused(ann, resize(note, 1), ErrorCode.INVALID_PROOF, "access_policy");
    assertRefused(ann, resize(note, 2), ErrorCode.INVALID_PROOF, "proof_verifier");
    assertRefused(users.connect("bob"), resize(note, 9), ErrorCode.INVALID_PROOF, "not_owner");
    assertRefused(rig.client(), create(9), ErrorCode.INVALID_PROOF, "anonymous");
    assertRefused(
        ann, Command.update(List.of(note.current())), ErrorCode.CONFLICT, "witness_conflict");
    assertRefused(
        ann, Command.update(List.of(garbled)), ErrorCode.INVALID_WITNESS, "witness_malformed");
    assertRefused(ann, resize(note, 3), ErrorCode.STORAGE_ERROR, "plugin_failed");
    rig.storage.before(Call.APPLY).failOnce(StorageException.unavailable("down"));
    assertRefused(ann, resize(note, 9), ErrorCode.STORAGE_ERROR, "storage_failed");
  }

  @Test
  void aCommandThatIsRefusedOnArrivalIsAuditedWithWhatItNames() throws Exception {
    UldaClient client = rig.client();
    OwnedRecord note = rig.stored();
    Command longRead = Command.read(LongStream.rangeClosed(1, 1000).toArray());

    var malformed =
        assertRefused(
            client, Command.raw("mine", Map.of()), ErrorCode.INVALID_REQUEST, "malformed");
    var oversized = assertRefused(client, longRead, ErrorCode.TOO_LARGE, "protocol_limit");
    var part =
        assertRefused(
            client,
            firstPart("spent", note.candidate(), 7),
            ErrorCode.INVALID_REQUEST,
            "no_transfer");
    client.closeSession();
    var late = assertRefused(client, resize(note, 7), ErrorCode.NOT_READY, "session_ended");

    assertThat(malformed.command()).isEqualTo("malformed");
    assertThat(malformed.access().entries()).isEmpty();
    assertThat(oversized.access().entries()).hasSize(64);
    assertThat(List.of(part.access(), late.access()))
        .containsOnly(new AccessBuilder().entry(Action.UPDATE, note.id(), 7).build());
  }

  @Test
  void refusedHttpRequestsAreCounted() throws Exception {
    String polling = RawClient.ENDPOINT + "polling";
    rig.with(Limit.CONNECTIONS, 1).client();

    rig.http().get(polling, "Origin: https://elsewhere.example");
    rig.http().get(polling + "&sid=gone");
    rig.http().get(RawClient.ENDPOINT + "pigeon");
    rig.http().get(polling);

    assertThat(counted("origin", "none")).isEqualTo(1);
    assertThat(counted("unknown_session", "none")).isEqualTo(1);
    assertThat(counted("malformed", "none")).isEqualTo(1);
    assertThat(counted("overload", "connections")).isEqualTo(1);
  }

  @Test
  void aConnectionHasOneIdInItsPoliciesEventsAndLogLines() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    rig.with(Limit.CONNECTION_SUBSCRIPTIONS, 1)
        .with(
            builder ->
                builder
                    .connectionPolicy(
                        handshake -> {
                          seen.add(handshake.connectionId());
                          return Admission.accept(() -> "ann");
                        })
                    .ownership(Ownership.byPrincipalName())
                    .accessPolicy(access -> seen.add(access.connectionId()))
                    .proofVerifier(candidate -> seen.add(candidate.connectionId())));
    RawClient client = rig.polling();

    client.call("update", List.of(rig.stored().candidate()));
    client.call("read", List.of("1", "2"));
    rig.server().administration().disconnect("ann");

    AuditListener.Closed closed = next(closes);
    String id = closed.connectionId();
    assertThat(seen).containsExactly(id, id, id);
    assertThat(next(refusals).access().connectionId()).isEqualTo(id);
    assertThat(closed.owner()).isEqualTo("ann");
    assertThat(closed.reason()).isEqualTo(CloseReason.REVOKED);
    assertThat(closed.explanation()).endsWith("it was disconnected");
    rig.awaitLog("Limit.CONNECTION_SUBSCRIPTIONS [connection " + id + "]");
    rig.awaitLog("it was disconnected [connection " + id + "]");
    assertThat(rig.log.text()).doesNotContain(client.handshake.getString("sid"));
  }

  @Test
  void refusedConnectionsHaveIdsOfTheirOwn() throws Exception {
    rig.with(builder -> builder.connectionPolicy(handshake -> Admission.refuse("no")));

    assertThatThrownBy(rig::client).isInstanceOf(ConnectionRefusedException.class);
    assertThatThrownBy(rig::client).isInstanceOf(ConnectionRefusedException.class);

    AuditListener.Closed first = next(closes);
    assertThat(first.explanation()).contains("ConnectionPolicy");
    assertThat(next(closes).connectionId()).isNotEqualTo(first.connectionId());
  }
}
