package io.github.ulda4j.examples.spring;

import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The application on a free port and a database of its own. Its one user is "ann". */
final class RunningApplication implements AutoCloseable {
  static final String ANN = "Basic YW5uOnJpZ2h0";

  final TestDatabase database = TestDatabase.create();
  final ConfigurableApplicationContext context =
      SpringApplication.run(
          Application.class,
          "--server.port=0",
          "--server.servlet.context-path=/app",
          "--spring.main.banner-mode=off",
          "--logging.level.root=warn",
          "--spring.security.user.name=ann",
          "--spring.security.user.password=right",
          "--spring.datasource.url=" + database.url());
  final URI uri =
      URI.create(
          "http://127.0.0.1:"
              + context.getEnvironment().getProperty("local.server.port")
              + "/app/");

  ClientBuilder ann() {
    return UldaClient.builder(uri).header("Authorization", ANN);
  }

  @Override
  public void close() {
    context.close();
    database.close();
  }
}
