package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import jakarta.servlet.Filter;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

/** In a resource server, a token counts the same in a header and in {@code auth.token}. */
class BearerLoginTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  private ClientBuilder inAuth(String token) {
    return application.client().auth("token", token);
  }

  private ClientBuilder inHeader(String token) {
    return application.client().header("Authorization", "Bearer " + token);
  }

  private static void assertRefused(ClientBuilder client, String message) {
    assertThatThrownBy(client::connect).hasMessage(message);
  }

  @Test
  void cookieHeaderAndTokenWorkSideBySideAndNobodyGetsInWithNone() throws Exception {
    application.startWithSecurity(
        ResourceServer.class, "ulda.ownership=true", "ulda.plain-names=local");
    String token = ResourceServer.token("ann");
    try (UldaClient cookie = Browser.of("ann", application).client().connect();
        UldaClient header = inHeader(token).connect();
        UldaClient webSocket = inAuth(token).transport(Transport.WEBSOCKET).connect();
        UldaClient polling = inAuth(token).transport(Transport.POLLING).connect();
        UldaClient bob = inAuth(ResourceServer.token("bob")).connect()) {
      OwnedRecord note = cookie.create(OwnedRecord.random());

      for (UldaClient ann : List.of(header, webSocket, polling)) {
        assertThat(ann.read(note.id())).containsExactly(note.current());
      }
      assertThat(bob.call(Command.read(note.id()))).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    }
    assertRefused(application.client(), "Missing token");
    assertRefused(inAuth(token + "x"), "Invalid token");
    assertRefused(inAuth(token).header("X-Outside", "yes"), "Forbidden");
    assertRefused(inAuth(""), "Invalid token");
    assertRefused(inAuth(ResourceServer.token("ann", "\"exp\":1000")), "Expired token");
    assertRefused(inAuth(ResourceServer.token("ann", "\"cnf\":{\"jkt\":\"k\"}")), "Invalid token");
    assertRefused(inAuth(ResourceServer.sign("\"sub\":\"ann\",\"scope\":\"mail\"")), "Forbidden");
    assertRefused(
        inAuth(ResourceServer.sign("\"sub\":100000000000000000001,\"scope\":\"notes\"")),
        "Refused");
    assertThat(application.get("/other").statusCode()).isIn(302, 401);
  }

  @Test
  void theRulesApplyWithinAContextPath() throws Exception {
    application.startWithSecurity(ResourceServer.class, "server.servlet.context-path=/app");
    ClientBuilder client = UldaClient.builder(application.uri().resolve("/app"));

    assertRefused(client.auth("token", ResourceServer.sign("\"sub\":\"ann\"")), "Forbidden");
    try (UldaClient ann = client.auth("token", ResourceServer.token("ann")).connect()) {
      ann.hello();
    }
  }

  @Test
  void aUserWhoLosesARoleIsClosed() throws Exception {
    application.startWithSecurity(ResourceServer.class, "own-converter=true");
    try (UldaClient header = inHeader(ResourceServer.token("ann")).connect();
        UldaClient auth = inAuth(ResourceServer.token("ann")).connect()) {
      application.bean(ResourceServer.class).demoted.add("ann");
      application.bean(UldaServer.class).checkLogins(user -> true);

      header.awaitDisconnect();
      auth.awaitDisconnect();
    }
  }

  static class FilterWithAPolicy {
    @Bean
    Filter guard() {
      ConnectionPolicy notEve =
          handshake ->
              handshake.user().getName().equals("eve")
                  ? Admission.refuse("Not you")
                  : Admission.accept();
      return (request, response, chain) -> {
        request.setAttribute("guard", notEve);
        chain.doFilter(request, response);
      };
    }
  }

  @Test
  void aFiltersOwnPolicyIsAskedAfterTheLoginAndNotInItsPlace() throws Exception {
    application.with(FilterWithAPolicy.class).startWithSecurity(ResourceServer.class);

    assertRefused(application.client(), "Missing token");
    assertRefused(inAuth(ResourceServer.token("eve")), "Not you");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTokensExpiryOrRevocationClosesItsConnectionsAndNoOthers(boolean ownConverter)
      throws Exception {
    application.startWithSecurity(ResourceServer.class, "own-converter=" + ownConverter);
    String lasting = ResourceServer.token("ann");
    String revoked = ResourceServer.token("ann", "\"jti\":\"2\"");
    try (UldaClient stays = inAuth(lasting).connect();
        UldaClient revokedInHeader = inHeader(revoked).connect();
        UldaClient revokedInAuth = inAuth(revoked).connect()) {
      String brief = ResourceServer.token("ann", "\"exp\":" + (Instant.now().getEpochSecond() + 4));
      try (UldaClient header = inHeader(brief).connect();
          UldaClient auth = inAuth(brief).connect()) {
        header.awaitDisconnect();
        auth.awaitDisconnect();
      }
      application.bean(ResourceServer.class).revoked.add(revoked);
      application.bean(UldaServer.class).checkLogins(user -> true);

      revokedInHeader.awaitDisconnect();
      revokedInAuth.awaitDisconnect();
      stays.hello();
    }
  }

  @Test
  void whileTheKeysAreDownAClientIsClosedWithoutARefusal() throws Exception {
    application.startWithSecurity(ResourceServer.class);
    application.bean(ResourceServer.class).keysAreDown = true;

    assertThatThrownBy(inAuth(ResourceServer.token("ann"))::connect)
        .isInstanceOf(ConnectionRefusedException.class)
        .hasMessageNotContaining("token");
  }

  @Test
  void aPermittedPathAloneDoesNotOpenTheServer() {
    application.startWithSecurity(ResourceServer.class, "open=true");

    assertRefused(application.client(), "Missing token");
  }

  @Test
  void anOptionalTokenLetsAnonymousClientsInWhereTheRulesDo() {
    application.startWithSecurity(ResourceServer.class, "open=true", "ulda.token-login=optional");

    assertRefused(inAuth("wrong"), "Invalid token");
    try (UldaClient anonymous = application.client().connect()) {
      anonymous.hello();
    }
  }

  @Test
  void anOptionalTokenDoesNotOverrideTheRules() {
    application.startWithSecurity(ResourceServer.class, "ulda.token-login=optional");

    assertRefused(application.client(), "Missing token");
  }

  @Test
  void withTheTokenLoginOffTheHandshakeNeedsItsUserAndTheTokenIsNotRead() throws Exception {
    application.startWithSecurity(ResourceServer.class, "ulda.token-login=off");
    String token = ResourceServer.token("ann");

    assertThatThrownBy(inAuth(token)::connect).isInstanceOf(ConnectionRefusedException.class);
    try (UldaClient ann = inHeader(token).auth("token", "the application's own").connect()) {
      ann.hello();
    }
  }
}
