package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.RefusalReason;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes each command a Micrometer observation named {@code ulda.command}, which Micrometer Tracing
 * turns into a span. Plugins run inside it. The host adds Micrometer as a dependency of its own.
 *
 * <pre>{@code
 * builder.tracer(new UldaObservations(observationRegistry));
 * }</pre>
 */
@SuppressWarnings("exports") // Micrometer is optional: a host that uses this class reads it itself.
public final class UldaObservations implements CommandTracer {
  /** These refusals are the server's fault, so they mark a span as an error. The others do not. */
  private static final Set<RefusalReason> FAULTS =
      EnumSet.of(
          RefusalReason.OVERLOAD,
          RefusalReason.STORAGE_FULL,
          RefusalReason.STORAGE_FAILED,
          RefusalReason.SPOOL_FAILED,
          RefusalReason.PLUGIN_FAILED);

  private final ObservationRegistry registry;

  /** Observes commands in that registry. */
  public UldaObservations(ObservationRegistry registry) {
    this.registry = requireNonNull(registry, "registry");
  }

  @Override
  public @Nullable Trace start(String command, String connectionId) {
    if (registry.isNoop()) {
      return null;
    }
    Observation observation =
        Observation.createNotStarted("ulda.command", UldaObservations::newContext, registry);
    if (observation.isNoop()) {
      return null;
    }
    return new Observed(
        observation
            .contextualName("ulda " + command)
            .lowCardinalityKeyValue("ulda.command", command)
            .highCardinalityKeyValue("ulda.connection", connectionId)
            .start());
  }

  /** A command is served like a request, but the protocol carries no trace headers. */
  private static Observation.Context newContext() {
    ReceiverContext<String> context = new ReceiverContext<>((carrier, header) -> null, Kind.SERVER);
    context.setCarrier("");
    return context;
  }

  private record Observed(Observation observation) implements Trace {
    @Override
    public AutoCloseable enter() {
      return observation.openScope();
    }

    @Override
    public void end(Result result) {
      RefusalReason reason = result.reason();
      observation
          .lowCardinalityKeyValue("ulda.outcome", result.outcome())
          .lowCardinalityKeyValue("ulda.reason", label(reason))
          .lowCardinalityKeyValue("ulda.limit", label(result.limit()))
          .highCardinalityKeyValue("ulda.storage.micros", micros(result.storageNanos()))
          .highCardinalityKeyValue("ulda.plugins.micros", micros(result.pluginNanos()));
      if (reason == null ? !result.outcome().equals("ok") : FAULTS.contains(reason)) {
        observation.error(new CommandFailed(reason == null ? result.outcome() : reason.label()));
      }
      observation.stop();
    }

    private static String label(@Nullable Enum<?> constant) {
      return constant == null ? "none" : constant.name().toLowerCase(Locale.ROOT);
    }

    private static String micros(long nanos) {
      return Long.toString(NANOSECONDS.toMicros(nanos));
    }
  }

  /** Stands in for what storage or a plugin threw, whose message may quote a record. */
  private static final class CommandFailed extends Exception {
    private static final long serialVersionUID = 1;

    CommandFailed(String why) {
      super(why, null, false, false);
    }
  }
}
