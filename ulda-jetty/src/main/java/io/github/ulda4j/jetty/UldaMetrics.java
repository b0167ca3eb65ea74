package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Usage;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a server's metrics through Micrometer, which the host adds as a dependency of its own.
 *
 * <pre>{@code
 * UldaMetrics metrics = new UldaMetrics(registry);
 * UldaServer ulda = UldaServer.builder().storage(storage).observer(metrics).build();
 * metrics.bindBudgets(ulda);
 * }</pre>
 */
@SuppressWarnings("exports") // Micrometer is optional: a host that uses this class reads it itself.
public final class UldaMetrics implements ServerObserver {
  private static final Duration[] LATENCIES =
      LongStream.of(1, 5, 25, 100, 500, 2500).mapToObj(Duration::ofMillis).toArray(Duration[]::new);

  private final MeterRegistry registry;
  private final Tags tags;
  private final Map<String, Map<String, Timer>> commands = new ConcurrentHashMap<>();
  private final Map<String, StorageMeters> storageCalls = new ConcurrentHashMap<>();
  private final Map<CloseReason, Counter> disconnects = new EnumMap<>(CloseReason.class);
  private final Map<Cause, Counter> refusals = new ConcurrentHashMap<>();
  private final MultiGauge journalLags;
  private volatile Map<String, Long> latestLags = Map.of();

  private record Cause(RefusalReason reason, @Nullable Limit limit) {}

  private record StorageMeters(Timer time, DistributionSummary groupSize) {}

  /**
   * Creates the meters.
   *
   * @param registry where they are published
   * @param tags keys and values for every meter, which tell two servers in one registry apart
   */
  public UldaMetrics(MeterRegistry registry, String... tags) {
    this.registry = registry;
    this.tags = Tags.of(tags);
    journalLags = MultiGauge.builder("ulda.journal.lag").tags(tags).register(registry);
    for (CloseReason reason : CloseReason.values()) {
      // The overload for Tags is missing from the Micrometer of Spring Boot 3.5.
      Iterable<Tag> why = this.tags.and("reason", tagValue(reason));
      disconnects.put(reason, registry.counter("ulda.disconnects", why));
    }
    // A counter that begins at its first event hides that event from Prometheus's increase().
    for (RefusalReason reason : RefusalReason.values()) {
      if (reason != RefusalReason.LIMIT && reason != RefusalReason.OVERLOAD) {
        refusalsFor(reason, null);
      }
    }
  }

  /** Adds two gauges for each of the server's shared budgets: its use and its limit. */
  public void bindBudgets(UldaServer server) {
    for (Limit limit : server.usage().keySet()) {
      refusalsFor(RefusalReason.OVERLOAD, limit);
      Tags budget = tags.and("budget", tagValue(limit));
      Supplier<Usage> usage = () -> requireNonNull(server.usage().get(limit));
      Gauge.builder("ulda.budget.used", () -> usage.get().used()).tags(budget).register(registry);
      Gauge.builder("ulda.budget.limit", () -> usage.get().limit()).tags(budget).register(registry);
    }
  }

  @Override
  public void commandFinished(String command, String outcome, long nanos) {
    Map<String, Timer> outcomes = commands.computeIfAbsent(command, c -> new ConcurrentHashMap<>());
    outcomes
        .computeIfAbsent(
            outcome, o -> timer("ulda.commands", tags.and("command", command, "outcome", outcome)))
        .record(nanos, NANOSECONDS);
  }

  @Override
  public void refused(RefusalReason reason, @Nullable Limit limit) {
    refusalsFor(reason, limit).increment();
  }

  @Override
  public void storageCalled(String call, int commands, long nanos) {
    StorageMeters meters =
        storageCalls.computeIfAbsent(
            call,
            c ->
                new StorageMeters(
                    timer("ulda.storage.calls", tags.and("call", c)),
                    registry.summary("ulda.storage.group.size", tags.and("call", c))));
    meters.time.record(nanos, NANOSECONDS);
    meters.groupSize.record(commands);
  }

  @Override
  public void connectionClosed(CloseReason reason) {
    requireNonNull(disconnects.get(reason)).increment();
  }

  @Override
  public void journalMeasured(Map<String, Long> lags) {
    // A consumer that has been removed loses its gauge.
    latestLags = lags;
    journalLags.register(lags.keySet().stream().<MultiGauge.Row<?>>map(this::lagOf).toList());
  }

  private MultiGauge.Row<?> lagOf(String consumer) {
    return MultiGauge.Row.of(
        Tags.of("consumer", consumer), () -> latestLags.getOrDefault(consumer, 0L));
  }

  private Counter refusalsFor(RefusalReason reason, @Nullable Limit limit) {
    return refusals.computeIfAbsent(
        new Cause(reason, limit),
        cause ->
            Counter.builder("ulda.refusals")
                .tags(tags.and("reason", reason.label(), "limit", tagValue(limit)))
                .register(registry));
  }

  private Timer timer(String name, Tags tags) {
    return Timer.builder(name).tags(tags).serviceLevelObjectives(LATENCIES).register(registry);
  }

  private static String tagValue(@Nullable Enum<?> constant) {
    return constant == null ? "none" : constant.name().toLowerCase(Locale.ROOT);
  }
}
