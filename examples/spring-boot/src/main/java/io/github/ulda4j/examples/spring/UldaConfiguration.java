package io.github.ulda4j.examples.spring;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.PostgresStorage;
import javax.sql.DataSource;
import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.springframework.boot.jetty.servlet.JettyServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;

/** Everything that the application needs to serve the protocol. */
@Configuration(proxyBeanMethods = false)
class UldaConfiguration {
  @Bean
  UldaServer ulda(DataSource dataSource) {
    return UldaServer.builder().openStorage(() -> PostgresStorage.open(dataSource)).build();
  }

  /** Spring Security checks each handshake, and its user becomes the connection's principal. */
  @Bean
  WebServerFactoryCustomizer<JettyServletWebServerFactory> mountUlda(UldaServer ulda) {
    return factory ->
        factory.addServerCustomizers(
            jetty ->
                jetty.getDescendant(ServletContextHandler.class).insertHandler(ulda.handler()));
  }

  /**
   * Spring Boot closes Jetty's connectors before it stops Jetty, too early for the last replies.
   */
  @Bean
  ApplicationListener<ContextClosedEvent> drainUlda(UldaServer ulda, ApplicationContext own) {
    return event -> {
      if (event.getApplicationContext().equals(own)) {
        ulda.close();
      }
    };
  }
}
