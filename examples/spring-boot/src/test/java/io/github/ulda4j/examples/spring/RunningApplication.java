package io.github.ulda4j.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The application on a free port and a database of its own. Each test signs up its own tenants. */
final class RunningApplication implements AfterEachCallback, AfterAllCallback {
  static final String PASSWORD = "correct horse battery";

  final TestDatabase database = TestDatabase.create();
  private final AtomicInteger names = new AtomicInteger();
  private final List<UldaClient> clients = new ArrayList<>();
  private final List<String> settings;
  private ConfigurableApplicationContext context;

  RunningApplication(String... settings) {
    this.settings = List.of(settings);
    start();
  }

  void start() {
    List<String> arguments = new ArrayList<>(settings);
    Collections.addAll(
        arguments,
        "--server.port=0",
        "--server.servlet.context-path=/app",
        "--spring.main.banner-mode=off",
        "--logging.level.root=warn",
        "--spring.datasource.url=" + database.url());
    context = SpringApplication.run(Application.class, arguments.toArray(String[]::new));
  }

  void stop() {
    context.close();
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  URI uri() {
    String port = context.getEnvironment().getProperty("local.server.port");
    return URI.create("http://127.0.0.1:" + port + "/app/");
  }

  /** Returns the logged-in manager of a new tenant. */
  Device signUp() {
    return join(new Device(this, "nobody"), "tenant");
  }

  /** Returns a new, logged-in member of the manager's tenant. */
  Device addMember(Device manager) {
    return join(manager, "members");
  }

  private Device join(Device sponsor, String route) {
    Device device = new Device(this, "user" + names.incrementAndGet());
    assertThat(sponsor.send("POST", route, device.credentials(PASSWORD)).statusCode())
        .isEqualTo(201);
    return device.logIn();
  }

  /** Connects a client that is closed after the test. */
  UldaClient connect(ClientBuilder builder) {
    UldaClient client = builder.connect();
    clients.add(client);
    return client;
  }

  @Override
  public void afterEach(ExtensionContext test) {
    clients.forEach(UldaClient::close);
    clients.clear();
  }

  @Override
  public void afterAll(ExtensionContext tests) {
    stop();
    database.close();
  }
}
