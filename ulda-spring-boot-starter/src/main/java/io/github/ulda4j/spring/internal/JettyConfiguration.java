package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.UldaServer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Mounts the server in the application's Jetty, whose factory Spring Boot 4 has moved. */
final class JettyConfiguration {
  private static final String BOOT_3_FACTORY =
      "org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory";

  private JettyConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = BOOT_3_FACTORY)
  static class Boot3 {
    @Bean
    WebServerFactoryCustomizer<WebServerFactory> uldaMount(ObjectProvider<UldaServer> server) {
      return factory ->
          requireJetty(
                  factory,
                  org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory.class)
              .addServerCustomizers(jetty -> mount(server.getObject(), jetty));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnMissingClass(BOOT_3_FACTORY)
  static class Boot4 {
    @Bean
    WebServerFactoryCustomizer<WebServerFactory> uldaMount(ObjectProvider<UldaServer> server) {
      return factory ->
          requireJetty(
                  factory,
                  org.springframework.boot.jetty.servlet.JettyServletWebServerFactory.class)
              .addServerCustomizers(jetty -> mount(server.getObject(), jetty));
    }
  }

  private static void mount(UldaServer server, Server jetty) {
    jetty.getDescendant(ContextHandler.class).insertHandler(server.handler());
  }

  /** WebFlux on Jetty is refused too, because a handshake would not pass its security filters. */
  private static <T> T requireJetty(WebServerFactory factory, Class<T> jetty) {
    if (!jetty.isInstance(factory)) {
      throw new SetupException(
          "ulda4j runs in a servlet application on Jetty, but this one uses "
              + factory.getClass().getSimpleName()
              + ".",
          "Exclude spring-boot-starter-tomcat from spring-boot-starter-web, or whichever starter"
              + " brings it, and remove Undertow's. Beside WebFlux, set"
              + " spring.main.web-application-type=servlet. The ulda4j starter brings Jetty.");
    }
    return jetty.cast(factory);
  }
}
