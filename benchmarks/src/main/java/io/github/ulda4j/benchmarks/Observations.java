package io.github.ulda4j.benchmarks;

import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import io.opentelemetry.sdk.trace.samplers.Sampler;

/** The handlers that Spring Boot gives observations, with an exporter that drops the spans. */
final class Observations {
  /** Spring Boot's default. */
  private static final double SAMPLED_SHARE = 0.1;

  private Observations() {}

  /** The kind is {@code meters}, as with Actuator alone, or {@code spans}, which adds tracing. */
  static ObservationRegistry registry(String kind) {
    ObservationRegistry registry = ObservationRegistry.create();
    switch (kind) {
      case "meters" -> {}
      case "spans" -> addTracing(registry);
      default -> throw new IllegalArgumentException("unknown observations: " + kind);
    }
    registry
        .observationConfig()
        .observationHandler(
            DefaultMeterObservationHandler.builder(new SimpleMeterRegistry()).build());
    return registry;
  }

  private static void addTracing(ObservationRegistry registry) {
    Tracer tracer =
        SdkTracerProvider.builder()
            .setSampler(Sampler.parentBased(Sampler.traceIdRatioBased(SAMPLED_SHARE)))
            .addSpanProcessor(BatchSpanProcessor.builder(SpanExporter.composite()).build())
            .build()
            .get("benchmark");
    ContextPropagators headers = ContextPropagators.create(W3CTraceContextPropagator.getInstance());
    registry
        .observationConfig()
        .observationHandler(
            new PropagatingReceiverTracingObservationHandler<>(
                new OtelTracer(tracer, new OtelCurrentTraceContext(), event -> {}),
                new OtelPropagator(headers, tracer)));
  }
}
