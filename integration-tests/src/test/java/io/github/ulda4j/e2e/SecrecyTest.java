package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Logs, metrics and refusals tell the operator what to change, and tell nobody a secret. */
class SecrecyTest {
  private static final String PASSWORD = "marked-password";
  private static final byte[] PAYLOAD = "marked-payload".getBytes(UTF_8);

  @RegisterExtension final Rig rig = new Rig();
  private final Set<String> secrets = ConcurrentHashMap.newKeySet();
  private final List<String> replies = new ArrayList<>();
  private volatile String failingPlugin = "";

  private void mark(byte[] bytes) {
    secrets.addAll(
        List.of(
            new String(bytes, ISO_8859_1),
            HexFormat.of().formatHex(bytes),
            Base64.getEncoder().encodeToString(bytes),
            Arrays.toString(bytes)));
  }

  private OwnedRecord markedRecord() {
    OwnedRecord record = rig.stored();
    secrets.addAll(List.of(Long.toString(record.id()), Long.toHexString(record.id())));
    mark(record.current().witness());
    mark(record.candidate().witness());
    return record;
  }

  /** Quotes every secret, as a careless driver might, in its message, cause and suppressed. */
  private RuntimeException talkative() {
    String all = String.join(" ", secrets);
    RuntimeException failure = new IllegalStateException(all, new IOException(all));
    failure.addSuppressed(new IOException(all));
    return failure;
  }

  private boolean pass(String plugin) {
    if (failingPlugin.equals(plugin)) {
      throw talkative();
    }
    return !failingPlugin.equals("denying " + plugin);
  }

  private void installTalkativePlugins(UldaServerBuilder builder) {
    builder
        .connectionPolicy(
            handshake ->
                pass("connection") ? Admission.accept(() -> PASSWORD) : Admission.refuse("no"))
        .accessPolicy(access -> pass("access"))
        .proofVerifier(candidate -> pass("proof"))
        .witnessVerifier(
            (stored, candidate) ->
                pass("witness") ? WitnessVerifier.compactV1().verify(stored, candidate) : null);
  }

  private ServerObserver talkativeObserver(UldaMetrics metrics) {
    return new ServerObserver() {
      @Override
      public void commandFinished(String command, String outcome, long nanos) {
        metrics.commandFinished(command, outcome, nanos);
        throw talkative();
      }

      @Override
      public void storageCalled(String call, int commands, long nanos) {
        metrics.storageCalled(call, commands, nanos);
      }

      @Override
      public void connectionClosed(CloseReason reason) {
        metrics.connectionClosed(reason);
      }
    };
  }

  @OnBothTransports
  void noFailurePathRevealsAWitnessPayloadIdTokenOrPassword(Transport transport) throws Exception {
    SimpleMeterRegistry registry = new SimpleMeterRegistry();
    UldaMetrics metrics = new UldaMetrics(registry);
    rig.with(this::installTalkativePlugins)
        .with(talkativeObserver(metrics))
        .with(Limit.RECORD_BYTES, 100);
    metrics.bindBudgets(rig.server());
    secrets.add(PASSWORD);
    mark(PAYLOAD);
    OwnedRecord record = markedRecord();

    provokeRefusals(rig.raw(transport), record);
    provokePluginFailures(transport, record);
    provokeStorageFailures(transport, record);
    provokeViolations(transport, record);
    provokeHttpErrors();
    rig.server().closeNow();

    String told = String.join("\n", replies);
    for (ErrorCode code : ErrorCode.values()) {
      assertThat(told).contains(code.wireName());
    }
    assertThat(rig.log.text())
        .contains(
            "Storage failed",
            "A verifier failed",
            "The AccessPolicy failed",
            "The ConnectionPolicy failed",
            "The ServerObserver failed",
            "The readiness check",
            IllegalStateException.class.getName());
    assertThat(registry.getMetersAsString()).contains("storage_error", "unknown_outcome");
    assertThat(List.of(told, rig.log.text(), registry.getMetersAsString()))
        .allSatisfy(text -> assertThat(text).doesNotContain(secrets));
  }

  private void provokeRefusals(RawClient client, OwnedRecord record) throws IOException {
    String token =
        new JSONObject(
                client.call("transfer", Map.of("kind", "begin", "action", "update", "count", 1)))
            .getString("token");
    secrets.add(token);
    long absent = record.id() ^ 1;
    secrets.add(Long.toString(absent));
    replies.add(client.call(PASSWORD, token));
    replies.add(client.call("read", List.of(record, record)));
    replies.add(client.call("read", List.of(Long.toString(absent))));
    replies.add(client.call("update", List.of(record.candidate(0, PAYLOAD))));
    replies.add(client.call("update", List.of(new Entry(record.id(), PAYLOAD, PAYLOAD))));
    replies.add(
        client.call(
            "transfer",
            Map.of(
                "kind",
                "append",
                "token",
                token,
                "items",
                List.of(record.candidate(1, Arrays.copyOf(PAYLOAD, 101))))));
    replies.add(client.call("transfer", Map.of("kind", "commit", "token", token)));
    client.call("session.close", Map.of());
    replies.add(client.call("read", List.of(record)));
  }

  private void provokePluginFailures(Transport transport, OwnedRecord record) throws IOException {
    RawClient client = rig.raw(transport);
    for (String plugin : List.of("access", "proof", "witness")) {
      for (String manner : List.of("", "denying ")) {
        failingPlugin = manner + plugin;
        replies.add(client.call("update", List.of(record.candidate(1, PAYLOAD))));
      }
    }
    failingPlugin = "connection";
    RawClient stranger = rig.open(transport);
    stranger.send("40{\"password\":\"" + PASSWORD + "\"}");
    replies.addAll(stranger.rest());
    failingPlugin = "";
  }

  private void provokeStorageFailures(Transport transport, OwnedRecord record) throws IOException {
    Entry update = record.candidate(1, PAYLOAD);
    for (Call call : Call.values()) {
      rig.storage.before(call).failOnce(talkative());
      RawClient client = rig.raw(transport);
      client.send(
          switch (call) {
            case READ -> Packets.command(0, "read", List.of(record));
            case CREATE ->
                Packets.command(0, "create", List.of(Entry.creation(update.witness(), PAYLOAD)));
            default -> Packets.command(0, "update", List.of(update));
          });
      replies.add(String.valueOf(client.next()));
    }
    rig.storage.before(Call.READ_WITNESSES).failOnce(talkative());
    replies.add(rig.http().get("/ready").toString());
  }

  private void provokeViolations(Transport transport, OwnedRecord record) throws IOException {
    String secret = PASSWORD + record.id();
    for (Object frame :
        List.of(
            secret,
            "4" + secret,
            "420[" + secret + "]",
            "42/" + secret + ",[]",
            "420[\"" + secret + "\u00ff\"]",
            "b" + secret,
            PAYLOAD)) {
      RawClient client = rig.raw(transport);
      secrets.add(client.handshake.getString("sid"));
      client.send(frame);
      replies.addAll(client.rest());
    }
  }

  private void provokeHttpErrors() throws IOException {
    String polling = RawClient.ENDPOINT + "polling&password=" + PASSWORD;
    String cookie = "Cookie: password=" + PASSWORD;
    replies.add(rig.http().get(polling + "&sid=" + PASSWORD, cookie).toString());
    replies.add(rig.http().get(polling + "%zz", cookie).toString());
    replies.add(
        rig.http()
            .get(polling, cookie, "Origin: https://user:" + PASSWORD + "@elsewhere.example")
            .toString());
    replies.add(rig.requestWebSocket("&password=" + PASSWORD + "|", cookie).response.toString());
  }

  @Test
  void aFaultThatRepeatsIsLoggedOnceInTenSeconds() throws Exception {
    long start = System.nanoTime();
    RawClient client = rig.with(Limit.QUEUE_SLOTS, 1).webSocket();
    rig.storage.before(Call.READ).fail(new IOException());
    for (int i = 1; i <= 50; i++) {
      assertThat(client.call("read", List.of("1", "2"))).isEqualTo(Packets.refusal(TOO_LARGE));
      assertThat(client.call("read", List.of("1"))).isEqualTo(Packets.refusal(STORAGE_ERROR));
      rig.http().get(RawClient.ENDPOINT + "polling", "Origin: https://page" + i + ".example");
      RawClient offender = rig.open(Transport.WEBSOCKET);
      offender.send("9");
      offender.rest();
    }

    int allowed = 1 + (int) Duration.ofNanos(System.nanoTime() - start).toSeconds() / 10;
    for (String subject :
        List.of("Limit.QUEUE_SLOTS", "Storage failed", "allowedOrigins", "framing rules")) {
      assertThat(rig.log.linesWith(subject)).as(subject).hasSizeBetween(1, allowed);
    }
  }
}
