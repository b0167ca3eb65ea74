package io.github.ulda4j.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.net.CookieManager;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Spring Security's defaults: every path needs a login, and every POST a CSRF token. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SpringSecurityTest {
  private final RunningApplication application = new RunningApplication();

  @AfterAll
  void stop() {
    application.close();
  }

  @ParameterizedTest
  @EnumSource
  void aClientWithoutTheLoginIsRefused(Transport transport) {
    ClientBuilder anonymous = UldaClient.builder(application.uri).transport(transport);

    assertThatThrownBy(anonymous::connect).isInstanceOf(ConnectionRefusedException.class);
    assertThatThrownBy(anonymous.header("Authorization", "Basic YW5uOndyb25n")::connect)
        .isInstanceOf(ConnectionRefusedException.class);
  }

  @ParameterizedTest
  @EnumSource
  void theUserOfAFormLoginIsThePrincipalAndNeedsNoCsrfToken(Transport transport) throws Exception {
    ClientBuilder ann = UldaClient.builder(application.uri).header("Cookie", logIn());

    try (UldaClient client = ann.transport(transport).connect()) {
      client.create(OwnedRecord.random());

      UldaServer ulda = application.context.getBean(UldaServer.class);
      assertThat(ulda.disconnect(user -> user.getName().equals("ann"))).isOne();
    }
  }

  /** Returns the session cookie. */
  private String logIn() throws Exception {
    CookieManager cookies = new CookieManager();
    HttpClient browser = HttpClient.newBuilder().cookieHandler(cookies).build();
    HttpRequest.Builder login = HttpRequest.newBuilder(application.uri.resolve("login"));
    String page = browser.send(login.build(), BodyHandlers.ofString()).body();
    String token = page.replaceAll("(?s).*name=\"_csrf\"[^>]*value=\"([^\"]+)\".*", "$1");
    login
        .header("Content-Type", "application/x-www-form-urlencoded")
        .POST(BodyPublishers.ofString("username=ann&password=right&_csrf=" + token));
    browser.send(login.build(), BodyHandlers.discarding());
    return "JSESSIONID=" + cookies.getCookieStore().getCookies().get(0).getValue();
  }
}
