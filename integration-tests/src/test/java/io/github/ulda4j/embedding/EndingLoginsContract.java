package io.github.ulda4j.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpSession;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jetty.security.authentication.FormAuthenticator;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.session.AbstractSessionManager;
import org.eclipse.jetty.session.DefaultSessionCache;
import org.eclipse.jetty.session.FileSessionDataStore;
import org.eclipse.jetty.session.NullSessionCache;
import org.eclipse.jetty.util.Jetty;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection ends with the HTTP session or the token that its handshake came with. */
abstract class EndingLoginsContract extends HostLoginContract {
  private ContextHandler withSessionLogin() {
    builder.connectionPolicy(
        handshake ->
            handshake.session().get("user") instanceof String name
                ? Admission.accept(() -> name)
                : Admission.accept());
    return application("/");
  }

  private AbstractSessionManager sessions(ContextHandler context) {
    return (AbstractSessionManager) sessionHandler(context);
  }

  /** Keeps no session in memory between requests, as in a cluster without sticky routing. */
  private void keepSessionsOnlyIn(Path directory, ContextHandler context) {
    FileSessionDataStore store = new FileSessionDataStore();
    store.setStoreDir(directory.toFile());
    NullSessionCache cache = new NullSessionCache(sessions(context));
    cache.setSessionDataStore(store);
    cache.setFlushOnResponseCommit(true);
    sessions(context).setSessionCache(cache);
  }

  private UldaClient connect(String cookie) {
    return host.connect(host.client("").header("Cookie", cookie));
  }

  @ParameterizedTest
  @ValueSource(strings = {"logout", "remove=user", "login=bob", "renew"})
  void fromALogoutOnNothingIsSentOrAccepted(String logout) throws Exception {
    start(Place.IN_CONTEXT, withSessionLogin());
    String cookie = logIn("/hello?login=ann");
    UldaClient writer = host.connect(host.client(""));
    OwnedRecord record = writer.create(OwnedRecord.random());
    UldaClient watching = connect(cookie);
    UldaClient sending = connect(cookie);
    UldaClient otherDevice = connect(logIn("/hello?login=ann"));
    watching.read(record.id());
    otherDevice.read(record.id());
    sending.hello();

    host.get("/hello?" + logout, "Cookie", cookie);
    writer.update(record.advance());

    assertThat(sending.call(Command.hello())).isEqualTo(Reply.UNANSWERED);
    watching.awaitDisconnect();
    assertThat(watching.takeChanges()).isEmpty();
    assertThat(otherDevice.awaitChange()).isEqualTo(Notification.of(record.current()));
  }

  @ParameterizedTest
  @EnumSource
  void aLogoutClosesAnIdleConnectionButAnotherChangeOfTheSessionDoesNot(Place place)
      throws Exception {
    start(place, withSessionLogin());
    String cookie = logIn("/hello?login=ann");
    host.get("/hello?count=1", "Cookie", cookie);
    UldaClient ann = connect(cookie);
    ann.hello();
    host.get("/hello?count=2", "Cookie", cookie);
    ann.hello();

    host.get("/hello?logout", "Cookie", cookie);

    ann.awaitDisconnect();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void commandsKeepTheSessionAliveButHeartbeatsAndNotificationsDoNot(
      boolean inStore, @TempDir Path directory) throws Exception {
    ContextHandler context = withSessionLogin();
    if (inStore) {
      keepSessionsOnlyIn(directory, context);
    }
    sessions(context).setMaxInactiveInterval(2);
    builder.timeout(Timeout.PING_INTERVAL, Duration.ofMillis(100));
    start(Place.IN_CONTEXT, context);
    UldaClient writer = host.connect(host.client(""));
    OwnedRecord record = writer.create(OwnedRecord.random());
    UldaClient busy = connect(logIn("/hello?login=ann"));
    UldaClient watching =
        host.connect(
            host.client("")
                .transport(Transport.POLLING)
                .header("Cookie", logIn("/hello?login=bob")));
    watching.read(record.id());

    await()
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              busy.hello();
              writer.update(record.advance());
              return !watching.isConnected();
            });

    busy.hello();
  }

  @Test
  void aLogoutIsFoundInASharedStore(@TempDir Path directory) throws Exception {
    ContextHandler context = withSessionLogin();
    keepSessionsOnlyIn(directory, context);
    start(Place.IN_CONTEXT, context);
    String cookie = logIn("/hello?login=ann");
    UldaClient ann = connect(cookie);
    ann.hello();

    host.get("/hello?logout", "Cookie", cookie);
    ulda.checkLogins(user -> true);

    ann.awaitDisconnect();
  }

  @Test
  void aSessionThatIsEvictedToItsStoreKeepsItsConnection(@TempDir Path directory) throws Exception {
    assumeFalse(Jetty.VERSION.equals("12.0.5"), "This Jetty cannot serialize its own form login");
    ContextHandler context = withBasicLogin("/socket.io/*");
    securityHandler(context).setAuthenticator(new FormAuthenticator("/hello", "/hello", false));
    FileSessionDataStore store = new FileSessionDataStore();
    store.setStoreDir(directory.toFile());
    DefaultSessionCache cache = new DefaultSessionCache(sessions(context));
    cache.setSessionDataStore(store);
    cache.setEvictionPolicy(1);
    sessions(context).setSessionCache(cache);
    start(Place.IN_CONTEXT, context);
    UldaClient ann = connect(logIn("/j_security_check?j_username=ann&j_password=right"));
    ann.hello();

    await().until(() -> cache.getSessionsCurrent() == 0);
    ulda.checkLogins(user -> true);

    ann.hello();
  }

  @Test
  void aSessionThatAFilterKeepsEndsTheConnectionOnceItIsInvalid() {
    AtomicBoolean valid = new AtomicBoolean(true);
    HttpSession session =
        (HttpSession)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {HttpSession.class},
                (proxy, method, arguments) -> {
                  if (!valid.get()) {
                    throw new IllegalStateException();
                  }
                  return switch (method.getName()) {
                    case "getAttributeNames" -> Collections.emptyEnumeration();
                    case "getCreationTime" -> 1L;
                    default -> "one";
                  };
                });
    ContextHandler context = application("/");
    builder.connectionPolicy(handshake -> Admission.accept(() -> "ann"));
    filter(
        context,
        "/*",
        (request, response, chain) ->
            chain.doFilter(
                new HttpServletRequestWrapper((HttpServletRequest) request) {
                  @Override
                  public HttpSession getSession(boolean create) {
                    return session;
                  }
                },
                response));
    start(Place.IN_CONTEXT, context);
    UldaClient ann = host.connect(host.client(""));
    ann.hello();

    valid.set(false);
    ulda.checkLogins(user -> true);

    ann.awaitDisconnect();
  }

  @Test
  void aBearerTokensExpiryClosesItsConnectionAndAnyOtherHeaderDoesNot() {
    start(Place.IN_CONTEXT, application("/"));
    UldaClient opaque = host.connect(host.client("").header("Authorization", "Bearer a.!.c"));
    UldaClient unenforced = bearerOf("{\"exp\":1}");
    long soon = Instant.now().getEpochSecond() + 3;
    UldaClient nested = bearerOf("{\"act\":{\"exp\":" + soon + "}}");
    UldaClient brief = bearerOf("{\"aud\":[\"a\"],\"exp\":" + soon + "}");

    brief.awaitDisconnect();

    opaque.hello();
    unenforced.hello();
    nested.hello();
  }

  private UldaClient bearerOf(String claims) {
    String encoded = Base64.getUrlEncoder().withoutPadding().encodeToString(claims.getBytes(UTF_8));
    return host.connect(host.client("").header("Authorization", "Bearer e30." + encoded + ".x"));
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedHandshakeIsNotWhereAFormLoginLeads(Place place) throws Exception {
    ContextHandler context = withBasicLogin("/socket.io/*");
    securityHandler(context).setAuthenticator(new FormAuthenticator("/hello", "/hello", false));
    start(place, context);
    String cookie = logIn("/hello?count=1");
    assertThat(host.get(HANDSHAKE, "Cookie", cookie).statusCode()).isEqualTo(302);

    var login = host.get("/j_security_check?j_username=ann&j_password=right", "Cookie", cookie);

    assertThat(login.headers().firstValue("Location").orElseThrow()).doesNotContain("socket.io");
  }
}
