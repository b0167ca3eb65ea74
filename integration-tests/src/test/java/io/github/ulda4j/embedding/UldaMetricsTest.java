package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UldaMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final UldaMetrics metrics = new UldaMetrics(registry, "server", "one");

  @RegisterExtension
  final UldaServerExtension ulda =
      new UldaServerExtension(server -> server.observer(metrics).limit(Limit.CONNECTIONS, 7));

  private long commands(String command, String outcome) {
    return registry
        .get("ulda.commands")
        .tags("command", command, "outcome", outcome)
        .timer()
        .count();
  }

  private double budget(String gauge, String server, String budget) {
    return registry
        .get("ulda.budget." + gauge)
        .tags("server", server, "budget", budget)
        .gauge()
        .value();
  }

  @Test
  void commandsAreCountedByOutcomeAndNoTagIsTheClientsChoice() {
    UldaClient client = ulda.connect();
    OwnedRecord note = client.create(OwnedRecord.random());
    client.update(note.advance());
    client.update(note.advance());
    client.call(Command.update(List.of(note.current())));
    client.call(Command.raw("my-own-event", Map.of()));
    client.close();

    await()
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              assertThat(commands("create", "ok")).isEqualTo(1);
              assertThat(commands("update", "ok")).isEqualTo(2);
              assertThat(commands("update", "conflict")).isEqualTo(1);
              assertThat(commands("malformed", "invalid_request")).isEqualTo(1);
              assertThat(registry.get("ulda.storage.calls").tag("call", "apply").timer().count())
                  .isEqualTo(2);
              assertThat(
                      registry
                          .get("ulda.storage.group.size")
                          .tag("call", "apply")
                          .summary()
                          .totalAmount())
                  .isEqualTo(2);
              assertThat(
                      registry
                          .get("ulda.disconnects")
                          .tag("reason", "client_closed")
                          .counter()
                          .count())
                  .isEqualTo(1);
            });
    assertThat(registry.get("ulda.commands").timers())
        .hasSize(4)
        .allMatch(timer -> timer.totalTime(SECONDS) > 0);
  }

  @Test
  void theBudgetsOfTwoServersAreToldApartByTheirTags() {
    metrics.bindBudgets(ulda.server());
    new UldaMetrics(registry, "server", "two").bindBudgets(Host.ulda().build());

    ulda.connect().create(List.of(OwnedRecord.random(), OwnedRecord.random()));

    assertThat(budget("limit", "one", "connections")).isEqualTo(7);
    assertThat(budget("used", "one", "connections")).isEqualTo(1);
    assertThat(budget("used", "one", "subscriptions")).isEqualTo(2);
    assertThat(budget("used", "two", "subscriptions")).isZero();
    assertThat(registry.get("ulda.budget.used").tag("server", "one").gauges())
        .hasSize(ulda.server().usage().size());
  }
}
