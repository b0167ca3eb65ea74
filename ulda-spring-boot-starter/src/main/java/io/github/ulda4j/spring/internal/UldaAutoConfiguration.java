package io.github.ulda4j.spring.internal;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.StorageAdapter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextClosedEvent;

/** Builds the server from the application's properties and beans, unless it has its own. */
@AutoConfiguration(
    before = ApplicationAvailabilityAutoConfiguration.class,
    afterName = {
      "org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration",
      "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration"
    })
@ConditionalOnProperty(name = "ulda.enabled", matchIfMissing = true)
@ConditionalOnMissingBean(UldaServer.class)
@EnableConfigurationProperties(UldaProperties.class)
@Import({
  JettyConfiguration.Boot3.class,
  JettyConfiguration.Boot4.class,
  PostgresConfiguration.class,
  SecurityConfiguration.class,
  HealthConfiguration.class,
  MetricsConfiguration.class,
  ObservationConfiguration.class
})
public final class UldaAutoConfiguration {
  @Bean
  UldaServer uldaServer(
      UldaProperties properties, StorageAdapter storage, ApplicationContext beans) {
    UldaServerBuilder builder =
        beans.getBeanProvider(UldaServerBuilder.class).getIfAvailable(UldaServer::builder);
    properties.applyTo(builder);
    new Plugins(beans, properties).addTo(builder);
    return builder.storage(storage).build();
  }

  @Bean
  @ConditionalOnMissingBean
  Administration uldaAdministration(UldaServer server) {
    return server.administration();
  }

  /**
   * Spring Boot closes Jetty's connectors before it stops Jetty, too early for the last replies.
   */
  @Bean
  ApplicationListener<ContextClosedEvent> uldaDrain(UldaServer server, ApplicationContext own) {
    return event -> {
      if (event.getApplicationContext().equals(own)) {
        server.close();
      }
    };
  }
}
