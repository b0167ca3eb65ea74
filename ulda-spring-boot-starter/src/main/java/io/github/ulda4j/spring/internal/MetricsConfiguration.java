package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.jetty.UldaServer;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Publishes the server's meters in the application's registry. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(MeterRegistry.class)
@ConditionalOnBean(MeterRegistry.class)
class MetricsConfiguration {
  @Bean
  @ConditionalOnMissingBean
  UldaMetrics uldaMetrics(MeterRegistry registry) {
    return new UldaMetrics(registry);
  }

  @Bean
  SmartInitializingSingleton uldaBudgetGauges(UldaMetrics metrics, UldaServer server) {
    return () -> metrics.bindBudgets(server);
  }
}
