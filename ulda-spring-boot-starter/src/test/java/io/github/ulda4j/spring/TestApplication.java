package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.context.support.StandardServletEnvironment;

/** An application with the starter, on a free port and a database of its own. */
final class TestApplication implements AfterEachCallback {
  final TestDatabase database = TestDatabase.create();

  private final List<Class<?>> sources = new ArrayList<>(List.of(Base.class));
  private final Map<String, Object> variables = new HashMap<>();
  private String[] hidden = {"org.apache.catalina"};
  private ConfigurableApplicationContext context;

  /** Spring Security knows whoever sends a password, and lets everyone in. */
  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Base {
    @Bean
    @ConditionalOnWebApplication
    @ConditionalOnProperty(name = "own-security", havingValue = "false", matchIfMissing = true)
    SecurityFilterChain security(HttpSecurity http) throws Exception {
      return http.httpBasic(Customizer.withDefaults()).build();
    }

    @Bean
    UserDetailsService users() {
      return name -> User.withUsername(name).password("{noop}right").roles("USER").build();
    }
  }

  TestApplication with(Class<?> configuration) {
    sources.add(configuration);
    return this;
  }

  /** Starts with a configuration that has its own security chain. */
  void startWithSecurity(Class<?> configuration, String... properties) {
    with(configuration)
        .start(
            Stream.concat(Stream.of("own-security=true"), Stream.of(properties))
                .toArray(String[]::new));
  }

  /** Spring Boot chooses its web server by the classes that it finds. */
  TestApplication onTomcat() {
    hidden = new String[] {"org.eclipse.jetty.ee10.webapp", "org.eclipse.jetty.ee11.webapp"};
    return this;
  }

  /** Takes the place of the process's environment. */
  TestApplication withVariable(String name, String value) {
    variables.put(name, value);
    return this;
  }

  void start(String... properties) {
    SpringApplicationBuilder builder =
        new SpringApplicationBuilder(
                new DefaultResourceLoader(new FilteredClassLoader(hidden)),
                sources.toArray(Class<?>[]::new))
            .properties(
                "server.address=127.0.0.1",
                "server.port=0",
                "spring.main.banner-mode=off",
                "logging.level.root=warn",
                "spring.flyway.enabled=false",
                "spring.liquibase.enabled=false",
                "spring.datasource.url=" + database.url())
            .properties(properties);
    if (!variables.isEmpty()) {
      builder.environment(
          new StandardServletEnvironment() {
            @Override
            public Map<String, Object> getSystemEnvironment() {
              return variables;
            }
          });
    }
    context = builder.run();
  }

  ConfigurableApplicationContext context() {
    return context;
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  ClientBuilder client() {
    return UldaClient.builder(uri("local.server.port"));
  }

  ClientBuilder user(String name) {
    return client()
        .header(
            "Authorization",
            "Basic " + Base64.getEncoder().encodeToString((name + ":right").getBytes(UTF_8)));
  }

  HttpResponse<String> get(String path) throws Exception {
    return get("local.server.port", path);
  }

  HttpResponse<String> get(String portProperty, String path) throws Exception {
    return HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(uri(portProperty).resolve(path)).build(),
            BodyHandlers.ofString());
  }

  URI uri() {
    return uri("local.server.port");
  }

  private URI uri(String portProperty) {
    return URI.create(
        "http://127.0.0.1:" + context.getEnvironment().getProperty(portProperty) + "/");
  }

  @Override
  public void afterEach(ExtensionContext test) {
    if (context != null) {
      context.close();
    }
    database.close();
  }
}
