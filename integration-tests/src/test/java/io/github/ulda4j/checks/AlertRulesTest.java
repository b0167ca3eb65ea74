package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaServerExtension;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The rules' own tests feed them made-up series. This one holds them to a server's real ones. */
class AlertRulesTest {
  private static final Pattern SELECTOR = Pattern.compile("(ulda_\\w+)(?:\\{([^}]*)})?");
  private static final Pattern MATCHER = Pattern.compile("\\w+=\"[^\"]*\"");

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final UldaMetrics metrics = new UldaMetrics(registry);

  @RegisterExtension
  final UldaServerExtension ulda =
      new UldaServerExtension(builder -> builder.observer(metrics).journal("index", entries -> {}));

  /** Returns the selectors in that text which match no series. */
  private List<String> unmatchedIn(String rules) {
    List<String> series = registry.scrape().lines().toList();
    return SELECTOR
        .matcher(rules)
        .results()
        .filter(selector -> series.stream().noneMatch(line -> matches(selector, line)))
        .map(MatchResult::group)
        .toList();
  }

  private static boolean matches(MatchResult selector, String line) {
    return line.startsWith(selector.group(1) + "{")
        && MATCHER
            .matcher(Objects.toString(selector.group(2), ""))
            .results()
            .allMatch(label -> line.contains(label.group()));
  }

  @Test
  void everySeriesThatTheRulesNameExistsBeforeAnythingHasGoneWrong() throws IOException {
    String rules = Files.readString(Project.ROOT.resolve("config/prometheus/alerts.yml"));
    metrics.bindBudgets(ulda.server());

    ulda.connect().create(OwnedRecord.random());

    assertThat(rules).containsPattern(SELECTOR);
    await().untilAsserted(() -> assertThat(unmatchedIn(rules)).isEmpty());
  }

  @Test
  void aMisspeltNameOrLabelIsFound() {
    assertThat(
            unmatchedIn(
                "ulda_refusals + ulda_refusals_total{reason=\"quotas\"} + ulda_refusals_total"))
        .containsExactly("ulda_refusals", "ulda_refusals_total{reason=\"quotas\"}");
  }

  @Test
  void theManualExplainsEveryReason() throws IOException {
    String manual = Files.readString(Project.ROOT.resolve("docs/monitoring.md"));

    assertThat(RefusalReason.values())
        .allSatisfy(reason -> assertThat(manual).contains("| `" + reason.label() + "` |"));
  }
}
