package io.github.ulda4j.spring.internal;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/**
 * A bean of this type marks a {@code @SpringBootTest} in which the server will not run. Only
 * Spring's test framework loads the {@link Finder}, so a deployed application never has the mark,
 * whatever its properties and class path.
 */
final class TestWithoutServer {
  private TestWithoutServer() {}

  /** Is asked about each test class that has a Spring context. */
  static final class Finder implements ContextCustomizerFactory {
    /** It is named in text because a project may have Spring's test jar without Spring Boot's. */
    private static final String ANNOTATION = "org.springframework.boot.test.context.SpringBootTest";

    private static final Set<String> WITH_PORT = Set.of("RANDOM_PORT", "DEFINED_PORT");

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
        Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
      return MergedAnnotations.search(SearchStrategy.TYPE_HIERARCHY)
          .withEnclosingClasses(TestContextAnnotationUtils::searchEnclosingClass)
          .from(testClass)
          .get(ANNOTATION)
          .getValue("webEnvironment")
          .map(environment -> new Marker(WITH_PORT.contains(environment.toString())))
          .orElse(null);
    }
  }

  /** Tests share a context only if their customizers are equal, which a record sees to. */
  private record Marker(boolean hasPort) implements ContextCustomizer {
    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration test) {
      String enabled = context.getEnvironment().getProperty("ulda.enabled");
      if (!hasPort || "false".equalsIgnoreCase(enabled)) {
        context
            .getBeanFactory()
            .registerSingleton("uldaTestWithoutServer", new TestWithoutServer());
      }
    }
  }
}
