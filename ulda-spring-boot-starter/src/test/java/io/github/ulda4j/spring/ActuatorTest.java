package io.github.ulda4j.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;

class ActuatorTest {
  private static final String PROBES = "management.endpoint.health.probes.enabled=true";

  @RegisterExtension final TestApplication application = new TestApplication();

  static class FailingStorage extends ForwardingStorageAdapter {
    volatile boolean down;

    FailingStorage() {
      super(new InMemoryStorage());
    }

    @Override
    public void checkReady() throws IOException {
      if (down) {
        throw new IOException("down");
      }
    }
  }

  @Test
  void readinessAndHealthFollowStorageAndLivenessDoesNot() throws Exception {
    application
        .with(FailingStorage.class)
        .start(PROBES, "management.endpoint.health.show-components=always");
    awaitStatus("actuator/health/readiness", 200);
    awaitStatus("actuator/health/ulda", 200);

    application.bean(FailingStorage.class).down = true;
    awaitStatus("actuator/health/readiness", 503);
    awaitStatus("actuator/health/ulda", 503);
    assertThat(application.get("actuator/health/liveness").statusCode()).isEqualTo(200);

    application.bean(FailingStorage.class).down = false;
    awaitStatus("actuator/health/readiness", 200);
  }

  @Test
  void anApplicationWithNoWebServerIsReady() {
    application.start("spring.main.web-application-type=none");

    assertThat(application.bean(ApplicationAvailability.class).getReadinessState())
        .isEqualTo(ReadinessState.ACCEPTING_TRAFFIC);
  }

  @Test
  void theMetersAreOnAManagementPortThatServesNoClient() throws Exception {
    application.start(
        // Spring Boot 4 applies this even though the test has hidden Tomcat.
        "spring.autoconfigure.exclude=org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatServletManagementContextAutoConfiguration",
        "management.server.port=0",
        "management.server.address=127.0.0.1",
        "management.endpoints.web.exposure.include=metrics",
        "management.metrics.tags.region=north");

    try (UldaClient client = application.client().connect()) {
      client.create(OwnedRecord.random());

      await()
          .untilAsserted(
              () ->
                  assertThat(managed("actuator/metrics/ulda.commands").body())
                      .contains("create", "north"));
      assertThat(managed("actuator/metrics/ulda.budget.used?tag=budget:connections").body())
          .contains("\"value\":1.0");
      assertThat(managed("socket.io/?EIO=4&transport=polling").statusCode()).isEqualTo(404);
    }
  }

  private HttpResponse<String> managed(String path) throws Exception {
    return application.get("local.management.port", path);
  }

  private void awaitStatus(String path, int status) {
    await().atMost(30, SECONDS).until(() -> application.get(path).statusCode() == status);
  }
}
