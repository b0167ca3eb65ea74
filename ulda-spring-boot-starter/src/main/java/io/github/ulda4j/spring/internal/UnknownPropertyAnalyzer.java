package io.github.ulda4j.spring.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.annotation.Order;

/** Names a mistyped property. Spring Boot's own report prints its value, which may be a secret. */
@Order(0)
final class UnknownPropertyAnalyzer
    extends AbstractFailureAnalyzer<UnboundConfigurationPropertiesException> {
  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable root, UnboundConfigurationPropertiesException cause) {
    List<String> ours =
        cause.getUnboundProperties().stream()
            .map(property -> property.getName().toString())
            .filter(name -> name.startsWith("ulda."))
            .toList();
    return ours.isEmpty()
        ? null
        : new FailureAnalysis(
            "ulda4j has no property " + String.join(" or ", ours) + ".",
            "Correct the name, or remove it.",
            cause);
  }
}
