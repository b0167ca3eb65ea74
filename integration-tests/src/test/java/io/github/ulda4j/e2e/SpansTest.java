package io.github.ulda4j.e2e;

import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.Quota;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.jetty.UldaObservations;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Commands become OpenTelemetry spans, through the bridge and the handlers that Spring Boot uses.
 */
class SpansTest {
  @RegisterExtension final Rig rig = new Rig();

  private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
  private final Tracer openTelemetry =
      SdkTracerProvider.builder()
          .addSpanProcessor(SimpleSpanProcessor.create(exporter))
          .build()
          .get("test");

  private void traceCommands() {
    OtelTracer tracer = new OtelTracer(openTelemetry, new OtelCurrentTraceContext(), event -> {});
    OtelPropagator propagator =
        new OtelPropagator(
            ContextPropagators.create(W3CTraceContextPropagator.getInstance()), openTelemetry);
    ObservationRegistry registry = ObservationRegistry.create();
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler.FirstMatchingCompositeObservationHandler(
                new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                new DefaultTracingObservationHandler(tracer)));
    rig.with(builder -> builder.tracer(new UldaObservations(registry)));
  }

  private List<SpanData> awaitSpans(String name, int count) {
    Supplier<List<SpanData>> named =
        () ->
            exporter.getFinishedSpanItems().stream()
                .filter(span -> span.getName().equals(name))
                .toList();
    Rig.eventually(() -> assertThat(named.get()).hasSize(count));
    return named.get();
  }

  private static String tag(SpanData span, String name) {
    return span.getAttributes().get(stringKey("ulda." + name));
  }

  private static long microsSince(long nanoTime) {
    return TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - nanoTime);
  }

  /** Makes a span as an instrumented driver would, and returns the answer. */
  private <T> T query(String plugin, T answer) {
    openTelemetry.spanBuilder(plugin).startSpan().end();
    return answer;
  }

  @Test
  void everyPluginOfACommandRunsInsideItsSpan() {
    traceCommands();
    Users users = new Users(rig);
    users.own(Ownership.byPrincipalName().withQuotas(owner -> query("quota", Quota.UNLIMITED)));
    AccessPolicy policy =
        new AccessPolicy() {
          @Override
          public boolean permits(Access access) {
            return access.isRecheck() || query("permits", true);
          }

          @Override
          public void committed(Access access) {
            query("committed", true);
          }
        };
    rig.with(
        builder ->
            builder
                .accessPolicy(policy)
                .proofVerifier(candidate -> query("proof", true))
                .witnessVerifier(
                    (stored, candidate) -> query("witness", WitnessVerifier.Verdict.ACCEPTED)));
    UldaClient ann = users.connect("ann");

    ann.update(ann.create(OwnedRecord.random(1)).advance());

    SpanData update = awaitSpans("ulda update", 1).get(0);
    assertThat(update.getKind()).isEqualTo(SpanKind.SERVER);
    assertThat(update.getParentSpanContext().isValid()).isFalse();
    assertThat(tag(update, "outcome")).isEqualTo("ok");
    assertThat(exporter.getFinishedSpanItems())
        .filteredOn(span -> span.getParentSpanId().equals(update.getSpanId()))
        .extracting(SpanData::getName)
        .containsExactly("permits", "quota", "witness", "proof", "committed");
  }

  @Test
  void commandsThatShareThreadsKeepTheirOwnSpans() throws Exception {
    traceCommands();
    Map<String, String> connectionBySpan = new ConcurrentHashMap<>();
    rig.with(
        builder ->
            builder.accessPolicy(
                access ->
                    connectionBySpan.put(
                            Span.current().getSpanContext().getSpanId(), access.connectionId())
                        == null));
    List<UldaClient> clients = List.of(rig.client(), rig.client(), rig.client());

    for (int i = 0; i < 300; i++) {
      var unused = clients.get(i % 3).send(Users.create(1));
    }

    List<SpanData> spans = awaitSpans("ulda create", 300);
    assertThat(spans).extracting(SpanData::getTraceId).doesNotHaveDuplicates();
    assertThat(spans)
        .allSatisfy(
            span ->
                assertThat(tag(span, "connection"))
                    .isNotNull()
                    .isEqualTo(connectionBySpan.get(span.getSpanId())));
  }

  @Test
  void aSpanSaysHowMuchOfItWasStorageAndHowMuchPlugins() throws Exception {
    traceCommands();
    AtomicLong inPlugin = new AtomicLong();
    rig.with(
        builder ->
            builder.proofVerifier(
                candidate -> {
                  long start = System.nanoTime();
                  Thread.sleep(20);
                  inPlugin.set(microsSince(start));
                  return true;
                }));
    long sentAt = System.nanoTime();
    long inStorage;
    try (FaultyStorage.Fault slow = rig.storage.before(Call.APPLY).hold()) {
      var unused = rig.client().send(Users.resize(rig.stored(), 1));
      slow.awaitHits(1);
      long start = System.nanoTime();
      Thread.sleep(40);
      inStorage = microsSince(start);
    }

    SpanData span = awaitSpans("ulda update", 1).get(0);
    long storage = Long.parseLong(tag(span, "storage.micros"));
    long plugins = Long.parseLong(tag(span, "plugins.micros"));
    assertThat(storage).isGreaterThanOrEqualTo(inStorage);
    assertThat(plugins).isGreaterThanOrEqualTo(inPlugin.get());
    assertThat(storage + plugins).isLessThanOrEqualTo(microsSince(sentAt));
  }

  @Test
  void aSpanSaysWhatWentWrongAndHoldsNoSecret() {
    traceCommands();
    OwnedRecord note = rig.stored();
    Entry update = note.candidate(1, "marked-payload".getBytes(StandardCharsets.UTF_8));
    List<String> secrets =
        new ArrayList<>(
            List.of(
                Long.toString(note.id()),
                "marked-payload",
                HexFormat.of().formatHex(update.witness()),
                Base64.getEncoder().encodeToString(update.witness())));
    rig.with(Limit.RECORD_BYTES, 100)
        .with(
            builder ->
                builder.proofVerifier(
                    candidate -> {
                      if (candidate.payload().length == 1) {
                        throw new IllegalStateException(secrets.toString());
                      }
                      return true;
                    }));
    UldaClient client = rig.client();
    String token = Users.begin(client, Action.UPDATE, 1);
    secrets.add(token);

    client.call(Users.firstPart(token, update, 101));
    client.call(Command.raw("marked-payload", token));
    client.call(Users.resize(note, 1));
    rig.storage.before(Call.APPLY).failOnce(new IllegalStateException(secrets.toString()));
    var unused = client.send(Command.update(List.of(update)));

    awaitSpans("ulda update", 2);
    awaitSpans("ulda transfer", 2);
    awaitSpans("ulda malformed", 1);
    assertThat(exporter.getFinishedSpanItems())
        .extracting(
            span ->
                String.join(" ", tag(span, "outcome"), tag(span, "reason"), tag(span, "limit"))
                    + (span.getStatus().getStatusCode() == StatusCode.ERROR ? " error" : ""))
        .containsOnly(
            "ok none none",
            "too_large limit record_bytes",
            "invalid_request malformed none",
            "storage_error plugin_failed none error",
            "unknown none none error");
    assertThat(exporter.getFinishedSpanItems().toString())
        .contains("plugin_failed")
        .doesNotContain(secrets);
  }

  @ParameterizedTest
  @ValueSource(strings = {"start", "enter", "leave", "end"})
  void aTracerThatThrowsHarmsNoCommand(String failing) {
    Consumer<String> step =
        name -> {
          if (name.equals(failing)) {
            throw new IllegalStateException();
          }
        };
    CommandTracer.Trace trace =
        new CommandTracer.Trace() {
          @Override
          public AutoCloseable enter() {
            step.accept("enter");
            return () -> step.accept("leave");
          }

          @Override
          public void end(CommandTracer.Result result) {
            step.accept("end");
          }
        };
    rig.with(
        builder ->
            builder
                .accessPolicy(access -> true)
                .tracer(
                    (command, connectionId) -> {
                      step.accept("start");
                      return trace;
                    }));
    UldaClient client = rig.client();

    OwnedRecord note = client.create(OwnedRecord.random());

    assertThat(client.read(note.id())).containsExactly(note.current());
    rig.awaitLog("The CommandTracer failed");
  }

  @Test
  void aPluginDoesNotRunWithoutItsContext() {
    List<String> steps = new CopyOnWriteArrayList<>();
    PluginContext outer = (connectionId, principal) -> () -> steps.add("left");
    PluginContext broken =
        (connectionId, principal) -> {
          throw new IllegalStateException();
        };
    rig.with(
        builder ->
            builder.pluginContext(outer.and(broken)).accessPolicy(access -> steps.add("asked")));

    Users.assertRefused(rig.client(), Users.create(1), ErrorCode.STORAGE_ERROR);

    assertThat(steps).containsExactly("left");
  }
}
