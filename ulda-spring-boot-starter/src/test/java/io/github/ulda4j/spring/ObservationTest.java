package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.MDC;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

class ObservationTest {
  @RegisterExtension final TestApplication application = new TestApplication().with(Probes.class);

  /** Plugins that note what their one thread has been given. */
  static class Probes {
    final List<String> seen = new CopyOnWriteArrayList<>();

    static String user() {
      Authentication user = SecurityContextHolder.getContext().getAuthentication();
      return user == null
          ? "nobody"
          : user.getName()
              + ":"
              + user.getAuthorities().stream()
                  .anyMatch(role -> "ROLE_USER".equals(role.getAuthority()));
    }

    @Bean
    ExecutorService oneThread() {
      return Executors.newSingleThreadExecutor();
    }

    @Bean
    UldaServerBuilder builder(ExecutorService oneThread) {
      return UldaServer.builder().pluginExecutor(oneThread);
    }

    @Bean
    ConnectionPolicy guests() {
      return handshake ->
          handshake.auth().containsKey("guest")
              ? Admission.accept(() -> "guest")
              : Admission.accept();
    }

    @Bean
    PluginContext mdc() {
      return (connectionId, principal) -> MDC.putCloseable("connection", connectionId);
    }

    @Bean
    AccessPolicy policy(ObservationRegistry observations) {
      return access -> {
        assertThat(MDC.get("connection")).isEqualTo(access.connectionId());
        Observation current = observations.getCurrentObservation();
        return seen.add(
            (access.isRecheck() ? "recheck " : "command ")
                + user()
                + " "
                + (current == null ? "unobserved" : current.getContextView().getName()));
      };
    }

    @Bean
    AuditListener audit() {
      return event -> seen.add("audit " + user());
    }
  }

  private List<String> seen() {
    return application.bean(Probes.class).seen;
  }

  private MeterRegistry meters() {
    return application.bean(MeterRegistry.class);
  }

  @Test
  void pluginsRunAsTheUserAndInsideTheCommandsObservation() throws Exception {
    application.start();
    try (UldaClient ann = application.user("ann").connect();
        UldaClient guest = application.client().auth("guest", "yes").connect();
        UldaClient anonymous = application.client().connect()) {
      OwnedRecord note = ann.create(OwnedRecord.random());
      guest.update(note.advance());
      ann.awaitChange();
      anonymous.read(note.id());

      await()
          .untilAsserted(
              () ->
                  assertThat(seen())
                      .contains(
                          "command ann:true ulda.command",
                          "audit ann:true",
                          "recheck ann:true unobserved",
                          "command guest:false ulda.command",
                          "command nobody ulda.command",
                          "audit nobody"));
      await()
          .ignoreExceptions()
          .until(
              () ->
                  meters()
                          .get("ulda.command")
                          .tags("ulda.command", "update", "ulda.outcome", "ok")
                          .timer()
                          .count()
                      == 1);
      assertThat(
              application
                  .context()
                  .getBean("oneThread", ExecutorService.class)
                  .submit(() -> Probes.user() + " " + MDC.get("connection"))
                  .get())
          .isEqualTo("nobody null");
    }
  }

  @Test
  void withoutObservationsPluginsStillRunAsTheUser() {
    application.start("management.observations.enable.ulda=false");
    try (UldaClient ann = application.user("ann").connect()) {
      ann.create(OwnedRecord.random());
    }

    assertThat(seen()).contains("command ann:true unobserved");
    assertThat(meters().find("ulda.command.active").meters()).isEmpty();
  }

  @Test
  void handshakesCountUnderTheirPathHoweverItIsSpelt() throws Exception {
    application.start();

    application.client().transport(Transport.WEBSOCKET).connect().close();
    application.get("socket.io?EIO=4&transport=polling");
    // Spring Security's firewall refuses this one.
    application.get("socket.io/;mine=1?EIO=4&transport=polling");
    assertThatThrownBy(
        () ->
            application
                .client()
                .transport(Transport.WEBSOCKET)
                .header("Authorization", "Basic YW5uOndyb25n")
                .connect());

    await()
        .untilAsserted(
            () ->
                assertThat(meters().find("http.server.requests").timers())
                    .extracting(
                        timer ->
                            timer.getId().getTag("uri")
                                + " "
                                + timer.getId().getTag("status")
                                + " "
                                + timer.count())
                    .containsExactlyInAnyOrder(
                        "/socket.io/ 200 2", "/socket.io/ 400 1", "/socket.io/ 401 1"));
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void theClientsLogHasEveryRefusalAndCloseWithItsOwner(CapturedOutput log) {
    application.start("ulda.ownership=true", "logging.level.io.github.ulda4j.clients=debug");
    try (UldaClient ann = application.user("ann").connect()) {
      ann.call(Command.read(123456789));
      ann.call(Command.read(123456789));
    }

    String whose = " \\[connection \\w{8}-0] \\[owner ann]";
    await()
        .untilAsserted(
            () -> {
              assertThat(log.getOut().lines())
                  .filteredOn(line -> line.matches(".*Refused read with not_found: absent" + whose))
                  .hasSize(2);
              assertThat(log.getOut())
                  .containsPattern("Closed a connection: the client left" + whose);
            });
    assertThat(log.getOut()).doesNotContain("123456789");
  }
}
