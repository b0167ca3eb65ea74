package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.UldaServer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Reports the server in the application's readiness and in Actuator's health. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "management.health.ulda.enabled", matchIfMissing = true)
@Import({HealthConfiguration.Boot3.class, HealthConfiguration.Boot4.class})
class HealthConfiguration {
  /** The readiness probe reads this bean, so the application need not edit its health groups. */
  @Bean
  @ConditionalOnMissingBean(ApplicationAvailability.class)
  ApplicationAvailabilityBean applicationAvailability(ObjectProvider<UldaServer> server) {
    return new ApplicationAvailabilityBean() {
      @Override
      public <S extends AvailabilityState> @Nullable S getState(Class<S> type) {
        S state = super.getState(type);
        return state == ReadinessState.ACCEPTING_TRAFFIC && !isHealthy(server.getObject())
            ? type.cast(ReadinessState.REFUSING_TRAFFIC)
            : state;
      }
    };
  }

  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static class Boot3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator uldaHealthIndicator(UldaServer server) {
      return () -> org.springframework.boot.actuate.health.Health.status(status(server)).build();
    }
  }

  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static class Boot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator uldaHealthIndicator(
        UldaServer server) {
      return () ->
          org.springframework.boot.health.contributor.Health.status(status(server)).build();
    }
  }

  private static String status(UldaServer server) {
    return isHealthy(server) ? "UP" : "DOWN";
  }

  /** With no web server, as in a test on MockMvc, the server is not mounted and has not failed. */
  private static boolean isHealthy(UldaServer server) {
    return server.handler().getServer() == null || server.isReady();
  }
}
