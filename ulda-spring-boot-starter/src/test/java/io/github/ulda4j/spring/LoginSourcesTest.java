package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.ClientRegistrationRepository;
import org.springframework.security.oauth2.client.registration.InMemoryClientRegistrationRepository;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.server.resource.authentication.JwtIssuerAuthenticationManagerResolver;
import org.springframework.security.web.SecurityFilterChain;

/** Two people who log in at different sources never have one owner. */
class LoginSourcesTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  private HttpServer provider;

  static class TwoProviders {
    @Bean
    ClientRegistrationRepository providers(@Value("${provider}") String url) {
      return new InMemoryClientRegistrationRepository(
          Stream.of("one", "two")
              .map(
                  id ->
                      ClientRegistration.withRegistrationId(id)
                          .clientId("notes")
                          .clientSecret("secret")
                          .authorizationGrantType(AuthorizationGrantType.AUTHORIZATION_CODE)
                          .redirectUri("{baseUrl}/login/oauth2/code/{registrationId}")
                          .authorizationUri(url)
                          .tokenUri(url)
                          .userInfoUri(url)
                          .userNameAttributeName("id")
                          .build())
              .toList());
    }

    @Bean
    SecurityFilterChain oauth2(HttpSecurity http) throws Exception {
      return http.authorizeHttpRequests(all -> all.anyRequest().authenticated())
          .oauth2Login(Customizer.withDefaults())
          .build();
    }
  }

  static class SeveralIssuers {
    @Bean
    SecurityFilterChain issuers(HttpSecurity http) throws Exception {
      var resolver = new JwtIssuerAuthenticationManagerResolver(issuer -> null);
      return http.oauth2ResourceServer(server -> server.authenticationManagerResolver(resolver))
          .build();
    }
  }

  /** One answer serves as both the token and the user, who is always 4711. */
  @BeforeEach
  void startTheProvider() throws Exception {
    byte[] answer =
        "{\"access_token\":\"t\",\"token_type\":\"Bearer\",\"id\":4711}".getBytes(UTF_8);
    provider = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().add("Content-Type", "application/json");
          exchange.sendResponseHeaders(200, answer.length);
          exchange.getResponseBody().write(answer);
          exchange.close();
        });
    provider.start();
  }

  @AfterEach
  void stopTheProvider() {
    provider.stop(0);
  }

  private void startWithTwoProviders(String plainNames) {
    application.startWithSecurity(
        TwoProviders.class,
        "provider=http://127.0.0.1:" + provider.getAddress().getPort() + "/",
        "ulda.ownership=true",
        "ulda.plain-names=" + plainNames);
  }

  private UldaClient userOf(String registration) throws Exception {
    Browser browser = new Browser(application);
    String redirect = Browser.location(browser.get("/oauth2/authorization/" + registration));
    String state = redirect.replaceAll(".*state=([^&]*).*", "$1");
    browser.get("/login/oauth2/code/" + registration + "?code=c&state=" + state);
    return browser.client().connect();
  }

  private UldaClient bearer(String user, String issuer) throws Exception {
    String token = ResourceServer.token(user, "\"iss\":\"" + issuer + "\"");
    return application.client().auth("token", token).connect();
  }

  private List<String> owners() {
    return application.bean(Administration.class).listUsage(null, 10).items().stream()
        .map(OwnerUsage::owner)
        .toList();
  }

  @Test
  void twoProvidersFailTheStartAndItSaysHowToChoose() {
    assertThatThrownBy(() -> startWithTwoProviders(""))
        .hasMessageContaining("the same name: one, two.")
        .hasMessageContaining("Set ulda.plain-names");
  }

  @Test
  void aMistypedSourceFailsTheStart() {
    assertThatThrownBy(() -> startWithTwoProviders("uno"))
        .hasMessageContaining("Choose from: one, two, none.");
  }

  @Test
  void theListedProviderKeepsItsNamesAndTheOtherIsKeptApart() throws Exception {
    startWithTwoProviders("one");
    try (UldaClient one = userOf("one");
        UldaClient two = userOf("two")) {
      OwnedRecord note = one.create(OwnedRecord.random());
      two.create(OwnedRecord.random());

      assertThat(two.call(Command.read(note.id()))).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
      assertThat(owners()).containsExactly("4711", "login:two|4711");
    }
  }

  @Test
  void providersThatAreBothListedShareTheirUsers() throws Exception {
    startWithTwoProviders("one, two");
    try (UldaClient one = userOf("one");
        UldaClient two = userOf("two")) {
      OwnedRecord note = one.create(OwnedRecord.random());

      assertThat(two.read(note.id())).containsExactly(note.current());
    }
  }

  @Test
  void passwordsBesideTokensFailTheStart() {
    assertThatThrownBy(
            () -> application.startWithSecurity(ResourceServer.class, "ulda.ownership=true"))
        .hasMessageContaining("local, the issuer of its bearer tokens");
  }

  @Test
  void aResolverOfSeveralIssuersFailsTheStart() {
    assertThatThrownBy(
            () -> application.startWithSecurity(SeveralIssuers.class, "ulda.ownership=true"))
        .hasMessageContaining("several issuers");
  }

  @Test
  void aSecondIssuerThatTheStartCouldNotSeeIsRefused() throws Exception {
    application.startWithSecurity(ResourceServer.class, "passwords=false", "ulda.ownership=true");

    bearer("4711", "https://one.test").close();

    assertThatThrownBy(() -> bearer("4711", "https://two.test")).hasMessage("Refused");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void issuersAreKeptApartAndAPlainNameCannotPassForAnotherSourcesUser(boolean ownConverter)
      throws Exception {
    application.startWithSecurity(
        ResourceServer.class,
        "ulda.ownership=true",
        "ulda.plain-names=https://one.test/",
        "own-converter=" + ownConverter);
    try (UldaClient real = bearer("4711", "https://two.test");
        UldaClient posing = bearer("login:https://two.test|4711", "https://one.test");
        UldaClient plain = bearer("auth0|4711", "https://one.test")) {
      Stream.of(real, posing, plain).forEach(client -> client.create(OwnedRecord.random()));

      assertThat(owners())
          .containsExactlyInAnyOrder(
              "login:https://two.test|4711",
              "login:https://one.test|login:https://two.test|4711",
              "auth0|4711");
    }
  }
}
