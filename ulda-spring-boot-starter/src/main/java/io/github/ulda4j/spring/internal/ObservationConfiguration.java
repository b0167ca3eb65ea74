package io.github.ulda4j.spring.internal;

import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.jetty.UldaObservations;
import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.web.filter.ServerHttpObservationFilter;

/** Makes commands and handshakes part of the application's observations. */
@Configuration(proxyBeanMethods = false)
class ObservationConfiguration {
  /** Spring Boot's own filter comes one place earlier, and Spring Security's much later. */
  private static final int AFTER_OBSERVATION_FILTER = Ordered.HIGHEST_PRECEDENCE + 2;

  @Bean
  @ConditionalOnMissingBean
  CommandTracer uldaObservations(
      ObjectProvider<ObservationRegistry> registry, Environment environment) {
    return new UldaObservations(
        isEnabled(environment)
            ? registry.getIfUnique(() -> ObservationRegistry.NOOP)
            : ObservationRegistry.NOOP);
  }

  /** No controller serves a handshake, so Spring would count it under {@code uri=UNKNOWN}. */
  @Bean
  FilterRegistrationBean<Filter> uldaHandshakeUri() {
    FilterRegistrationBean<Filter> registration =
        new FilterRegistrationBean<>(
            (request, response, chain) -> {
              nameHandshake(request);
              chain.doFilter(request, response);
            });
    registration.setOrder(AFTER_OBSERVATION_FILTER);
    return registration;
  }

  private static void nameHandshake(ServletRequest request) {
    if (request.getAttribute(Handshake.REQUEST_ATTRIBUTE) != null
        && request instanceof HttpServletRequest http) {
      // Unlike the URI, these two are decoded and have no path parameters, so a client cannot vary
      // them.
      String path = http.getServletPath() + Objects.toString(http.getPathInfo(), "");
      ServerHttpObservationFilter.findObservationContext(http)
          .ifPresent(observed -> observed.setPathPattern(path.endsWith("/") ? path : path + "/"));
    }
  }

  /**
   * Spring Boot applies these properties too, but only once an observation has been built for each
   * command.
   */
  private static boolean isEnabled(Environment environment) {
    return Stream.of("ulda.command", "ulda", "all")
        .map(
            name ->
                environment.getProperty("management.observations.enable." + name, Boolean.class))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(true);
  }
}
