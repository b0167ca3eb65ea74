package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.savedrequest.HttpSessionRequestCache;
import org.springframework.session.MapSessionRepository;
import org.springframework.session.Session;
import org.springframework.session.config.annotation.web.http.EnableSpringHttpSession;

/** A connection ends with the session in which Spring Security keeps its login. */
class SessionLoginTest {
  private static final Map<String, Session> SHARED_SESSIONS = new ConcurrentHashMap<>();

  @RegisterExtension final TestApplication application = new TestApplication();
  @RegisterExtension final TestApplication otherServer = new TestApplication();

  static class Form {
    @Bean
    SecurityFilterChain form(
        HttpSecurity http,
        @Value("${keep-session:false}") boolean keepSession,
        @Value("${save-all:false}") boolean saveAll,
        @Value("${sessions:-1}") int sessions)
        throws Exception {
      if (saveAll) {
        http.requestCache(cache -> cache.requestCache(new HttpSessionRequestCache()));
      }
      if (sessions > 0) {
        http.sessionManagement(
            all -> all.sessionConcurrency(each -> each.maximumSessions(sessions)));
      }
      return http.csrf(csrf -> csrf.disable())
          .authorizeHttpRequests(all -> all.anyRequest().authenticated())
          .formLogin(Customizer.withDefaults())
          .logout(logout -> logout.invalidateHttpSession(!keepSession))
          .build();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableSpringHttpSession
  static class SpringSession {
    @Bean
    MapSessionRepository sessions(@Value("${timeout:1800}") int seconds) {
      MapSessionRepository repository = new MapSessionRepository(SHARED_SESSIONS);
      repository.setDefaultMaxInactiveInterval(Duration.ofSeconds(seconds));
      return repository;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"keep-session=false", "keep-session=true", "spring-session=true"})
  void fromALogoutOnNothingIsSentAndAnotherDeviceGoesOn(String variant) throws Exception {
    if (variant.startsWith("spring")) {
      application.with(SpringSession.class);
    }
    application.startWithSecurity(Form.class, variant);
    Browser laptop = Browser.of("ann", application);
    try (UldaClient watcher = laptop.client().connect();
        UldaClient phone = Browser.of("ann", application).client().connect()) {
      OwnedRecord record = phone.create(OwnedRecord.random());
      watcher.read(record.id());

      laptop.logOut(application);
      phone.update(record.advance());

      watcher.awaitDisconnect();
      assertThat(watcher.takeChanges()).isEmpty();
      phone.hello();
    }
  }

  @Test
  void aLogoutOnAnotherServerClosesABusyConnection() throws Exception {
    application.with(SpringSession.class).startWithSecurity(Form.class);
    otherServer.with(SpringSession.class).startWithSecurity(Form.class);
    Browser browser = Browser.of("ann", application);
    try (UldaClient ann = browser.client().connect()) {
      ann.hello();

      browser.logOut(otherServer);

      await().atMost(Duration.ofSeconds(30)).until(() -> !ann.call(Command.hello()).isOk());
      ann.awaitDisconnect();
    }
  }

  @Test
  void commandsKeepASpringSessionAliveAndNotificationsDoNot() throws Exception {
    application.with(SpringSession.class).startWithSecurity(Form.class, "timeout=3");
    Browser browser = Browser.of("ann", application);
    try (UldaClient busy = browser.client().connect()) {
      OwnedRecord record = busy.create(OwnedRecord.random());
      try (UldaClient watcher = Browser.of("bob", application).client().connect()) {
        watcher.read(record.id());

        await()
            .atMost(Duration.ofSeconds(30))
            .until(
                () -> {
                  busy.update(record.advance());
                  return !watcher.isConnected();
                });
      }

      try (UldaClient again = browser.client().connect()) {
        assertThat(again.read(record.id())).containsExactly(record.current());
      }
    }
  }

  @Test
  void aSessionThatASecondLoginHasExpiredLosesItsConnection() throws Exception {
    application.startWithSecurity(Form.class, "sessions=1");
    try (UldaClient first = Browser.of("ann", application).client().connect();
        UldaClient second = Browser.of("ann", application).client().connect()) {
      application.bean(UldaServer.class).checkLogins(user -> true);

      first.awaitDisconnect();
      second.hello();
    }
  }

  @Test
  void aRefusedHandshakeLeavesThePageThatTheUserAskedFor() throws Exception {
    application.startWithSecurity(Form.class);
    Browser browser = new Browser(application);
    browser.get("/notes");

    assertThat(browser.get("/socket.io/?EIO=4&transport=polling").statusCode()).isEqualTo(302);

    assertThat(browser.logIn("ann")).contains("/notes");
  }

  @Test
  void aCacheThatSavesEveryRequestDoesNotKeepAHandshake() throws Exception {
    application.startWithSecurity(Form.class, "save-all=true");
    Browser browser = new Browser(application);

    browser.get("/socket.io/?EIO=4&transport=polling");

    assertThat(browser.logIn("ann")).doesNotContain("socket.io");
  }
}
