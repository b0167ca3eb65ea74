package io.github.ulda4j.spring.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.annotation.Order;

/**
 * Names a mistyped or empty property. Spring Boot's own report prints its value, which may be a
 * secret.
 */
@Order(0)
final class UnknownPropertyAnalyzer
    extends AbstractFailureAnalyzer<UnboundConfigurationPropertiesException> {
  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable root, UnboundConfigurationPropertiesException cause) {
    List<String> faults =
        cause.getUnboundProperties().stream()
            .filter(property -> property.getName().toString().startsWith("ulda."))
            .map(UnknownPropertyAnalyzer::explain)
            .toList();
    return faults.isEmpty()
        ? null
        : new FailureAnalysis(String.join(" ", faults), "Correct it, or remove it.", cause);
  }

  /** Spring Boot also leaves an empty value unbound, unless the property is text. */
  private static String explain(ConfigurationProperty property) {
    return property.getValue().toString().isBlank()
        ? property.getName() + " has no value."
        : "ulda4j has no property " + property.getName() + ".";
  }
}
