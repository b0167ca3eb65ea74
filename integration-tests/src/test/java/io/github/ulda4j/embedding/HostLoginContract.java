package io.github.ulda4j.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.eclipse.jetty.security.authentication.FormAuthenticator;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Wherever the server is mounted in or around a servlet context, the host's login guards it. */
abstract class HostLoginContract extends ServletContract {
  static final String HANDSHAKE = "/socket.io/?EIO=4&transport=polling";
  static final String ANN =
      "Basic " + Base64.getEncoder().encodeToString("ann:right".getBytes(UTF_8));

  /** Takes the user from the cookie "user", and gives it to the chain in a request wrapper. */
  private static final Filter COOKIE_LOGIN =
      (request, response, chain) -> {
        HttpServletRequest http = (HttpServletRequest) request;
        if (http.getCookies() == null || http.getCookies().length == 0) {
          http.getSession();
          ((HttpServletResponse) response).sendError(401);
          return;
        }
        String name = http.getCookies()[0].getValue();
        chain.doFilter(as(() -> name, http), response);
      };

  private final List<String> users = new CopyOnWriteArrayList<>();
  final UldaServerBuilder builder =
      Host.ulda()
          .accessPolicy(
              access -> users.add(access.principal() == null ? "" : access.principal().getName()));
  UldaServer ulda;

  enum Place {
    IN_CONTEXT,
    BEHIND_SESSIONS,
    BEHIND_SECURITY,
    AROUND_CONTEXTS,
    BESIDE_CONTEXT
  }

  /** Lets only the role "user" reach the path. */
  abstract void constrain(ContextHandler context, String pathSpec);

  /** Returns a root context with no servlet, not even Jetty's default. */
  abstract ContextHandler withoutServlets();

  /** Returns a root context with an {@link Echo} on every path. */
  abstract ContextHandler withEchoEverywhere();

  private static HttpServletRequest as(Principal user, HttpServletRequest request) {
    return new HttpServletRequestWrapper(request) {
      @Override
      public Principal getUserPrincipal() {
        return user;
      }
    };
  }

  /** Registers as late as frameworks do. */
  static void atStart(ContextHandler context, Consumer<ServletContext> registration) {
    context.addEventListener(
        new ServletContextListener() {
          @Override
          public void contextInitialized(ServletContextEvent event) {
            registration.accept(event.getServletContext());
          }
        });
  }

  static void filter(ContextHandler context, String pathSpec, Filter filter) {
    atStart(
        context,
        servlets ->
            servlets.addFilter("host", filter).addMappingForUrlPatterns(null, true, pathSpec));
  }

  ContextHandler withBasicLogin(String pathSpec) {
    ContextHandler context = application("/");
    Host.useBasicLogin(securityHandler(context));
    constrain(context, pathSpec);
    return context;
  }

  void start(Place place, ContextHandler context) {
    ulda = builder.build();
    Handler.Singleton handler = ulda.handler();
    switch (place) {
      case IN_CONTEXT -> context.insertHandler(handler);
      case BEHIND_SESSIONS -> sessionHandler(context).insertHandler(handler);
      case BEHIND_SECURITY -> securityHandler(context).insertHandler(handler);
      case AROUND_CONTEXTS -> handler.setHandler(new ContextHandlerCollection(context));
      case BESIDE_CONTEXT -> {}
    }
    host.start(
        switch (place) {
          case AROUND_CONTEXTS -> handler;
          case BESIDE_CONTEXT -> new Handler.Sequence(handler, context);
          default -> context;
        });
  }

  @AfterEach
  void dropTheHandshakesThatWereLeftOpen() {
    if (ulda != null) {
      ulda.closeNow();
    }
  }

  void assertRefused(ClientBuilder client) {
    for (Transport transport : List.of(Transport.WEBSOCKET, Transport.POLLING)) {
      assertThatThrownBy(() -> host.connect(client.transport(transport)))
          .isInstanceOf(ConnectionRefusedException.class);
    }
  }

  void assertWritesAs(String user, ClientBuilder builder) {
    users.clear();
    for (Transport transport : Transport.values()) {
      try (UldaClient client = builder.transport(transport).connect()) {
        if (transport == Transport.UPGRADE) {
          client.awaitUpgrade();
        }
        client.create(OwnedRecord.random());
      }
    }
    assertThat(users).containsExactly(user, user, user);
  }

  @ParameterizedTest
  @EnumSource
  void aConstraintGuardsTheHandshakeAndItsUserIsThePrincipalAfterARestartToo(Place place)
      throws Exception {
    start(place, withBasicLogin("/*"));

    for (int run = 0; run < 2; run++) {
      assertThat(host.get(HANDSHAKE).statusCode()).isEqualTo(401);
      assertRefused(host.client(""));
      assertWritesAs("ann", host.client("").header("Authorization", ANN));
      ulda.closeNow();
      host.jetty.stop();
      assertThat(ulda.handler().isStopped()).isTrue();
      host.jetty.start();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFilterGuardsTheHandshakeAndTheUserOfItsWrapperIsThePrincipal(Place place) {
    ContextHandler context = application("/");
    filter(context, "/socket.io/*", COOKIE_LOGIN);
    builder.connectionPolicy(handshake -> Admission.accept());
    start(place, context);

    assertRefused(host.client(""));
    assertWritesAs("bob", host.client("").header("Cookie", "user=bob"));
  }

  @Test
  void aConnectionPolicyMayChooseAnotherPrincipal() {
    builder.connectionPolicy(
        handshake -> Admission.accept(() -> "device of " + handshake.user().getName()));
    start(Place.IN_CONTEXT, withBasicLogin("/*"));

    assertWritesAs("device of ann", host.client("").header("Authorization", ANN));
  }

  @Test
  void aFilterThatIsMappedToTheNameOfTheCoveringServletGuardsItToo() {
    ContextHandler context = application("/");
    atStart(
        context,
        servlets -> {
          servlets.addServlet("all", new Hello()).addMapping("/*");
          servlets.addFilter("login", COOKIE_LOGIN).addMappingForServletNames(null, true, "all");
        });
    start(Place.IN_CONTEXT, context);

    assertRefused(host.client(""));
    assertWritesAs("bob", host.client("").header("Cookie", "user=bob"));
  }

  @ParameterizedTest
  @EnumSource(names = {"IN_CONTEXT", "AROUND_CONTEXTS"})
  void aFilterGuardsAPathThatHasNoServlet(Place place) {
    ContextHandler context = withoutServlets();
    filter(context, "/*", COOKIE_LOGIN);
    start(place, context);

    assertRefused(host.client(""));
    assertWritesAs("bob", host.client("").header("Cookie", "user=bob"));
  }

  @ParameterizedTest
  @EnumSource
  void aConstraintOnTheExactPathHoldsWithoutItsSlash(Place place) throws Exception {
    start(place, withBasicLogin("/socket.io/"));
    String noSlash = HANDSHAKE.replace("/?", "?");

    assertThat(host.get(noSlash).statusCode()).isEqualTo(401);
    assertThat(host.get(noSlash, "Authorization", ANN).body()).contains("sid");
  }

  @ParameterizedTest
  @EnumSource
  void aFilterOnTheExactPathHoldsWithoutItsSlash(Place place) throws Exception {
    ContextHandler context = application("/");
    filter(context, "/socket.io/", COOKIE_LOGIN);
    start(place, context);
    String noSlash = HANDSHAKE.replace("/?", "?");

    assertThat(host.get(noSlash).statusCode()).isIn(401, 404);
    assertThat(host.get(HANDSHAKE, "Cookie", "user=bob").body()).contains("sid");
  }

  @Test
  void aFilterThatForwardsToItsLoginPageHasRefused() throws Exception {
    ContextHandler context = application("/");
    filter(
        context,
        "/*",
        (request, response, chain) ->
            request.getRequestDispatcher("/hello").forward(request, response));
    start(Place.IN_CONTEXT, context);

    assertThat(host.get(HANDSHAKE).body()).isEqualTo("hello");
    assertThat(ulda.usage().get(Limit.CONNECTIONS).used()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aFormLoginThatServesItsPageInPlaceHasRefused(Place place) throws Exception {
    ContextHandler context = withBasicLogin("/socket.io/*");
    securityHandler(context).setAuthenticator(new FormAuthenticator("/hello", "/hello", true));
    start(place, context);

    assertThat(host.get(HANDSHAKE).body()).doesNotContain("sid");
    assertThat(ulda.usage().get(Limit.CONNECTIONS).used()).isZero();
  }

  @Test
  void aFilterMayLetTheHandshakeThroughLater() {
    ContextHandler context = application("/");
    Filter queueing =
        (request, response, chain) -> {
          if (request.getDispatcherType() == DispatcherType.REQUEST) {
            request.startAsync().dispatch();
          } else {
            chain.doFilter(request, response);
          }
        };
    atStart(
        context,
        servlets -> {
          FilterRegistration.Dynamic filter = servlets.addFilter("queue", queueing);
          filter.setAsyncSupported(true);
          filter.addMappingForUrlPatterns(EnumSet.allOf(DispatcherType.class), true, "/*");
        });
    start(Place.IN_CONTEXT, context);

    assertWritesAs("", host.client(""));
  }

  @ParameterizedTest
  @EnumSource
  void aHarmlessBlockingFilterSeesOnlyHandshakesAndSpoilsNone(Place place) {
    AtomicInteger seen = new AtomicInteger();
    ContextHandler context = application("/");
    filter(
        context,
        "/*",
        (request, response, chain) -> {
          seen.incrementAndGet();
          chain.doFilter(request, response);
          ((HttpServletResponse) response).setHeader("Content-Encoding", "gzip");
          response.getWriter().print("a footer");
          response.flushBuffer();
        });
    start(place, context);

    assertWritesAs("", host.client(""));
    assertThat(seen).hasValue(3);
  }

  @Test
  void aWebSocketEndpointOnEveryPathDoesNotTakeTheHandshake() throws Exception {
    // The WebSocket filter of Jetty 12.0 looks past what a handler inside the context shows it.
    boolean old = Server.getVersion().startsWith("12.0.");
    start(old ? Place.AROUND_CONTEXTS : Place.IN_CONTEXT, withEchoEverywhere());

    assertWritesAs("", host.client(""));
    assertThat(Echo.ask(host.uri("/room"), "ping")).isEqualTo("ping");
  }

  @ParameterizedTest
  @EnumSource
  void aPreflightNeedsNoLogin(Place place) throws Exception {
    builder.allowedOrigins("https://page.test");
    start(place, withBasicLogin("/*"));

    assertThat(host.send("OPTIONS", HANDSHAKE, "Origin", "https://page.test").statusCode())
        .isEqualTo(204);
  }

  @Test
  void aPageMayNotSendTheHeadersThatWouldMakeItLookLikeTheHostsOwn() throws Exception {
    builder.allowedOrigins("*");
    start(Place.IN_CONTEXT, application("/"));
    String asked = "*,authorization,forwarded,x-app,X-Forwarded-Host,x-forwarded-server";

    var answer =
        host.send(
            "OPTIONS",
            HANDSHAKE,
            "Origin",
            "https://any.test",
            "Access-Control-Request-Headers",
            asked);

    assertThat(answer.headers().firstValue("Access-Control-Allow-Headers"))
        .hasValue("authorization,x-app");
  }

  @ParameterizedTest
  @EnumSource
  void aPageThatOnlyTheWildcardAdmitsCannotPassAConstraintAsItsVisitor(Place place) {
    builder.allowedOrigins("*");
    start(place, withBasicLogin("/*"));

    assertRefused(
        host.client("").header("Origin", "https://any.test").header("Authorization", ANN));
  }

  @ParameterizedTest
  @EnumSource
  void aPageThatOnlyTheWildcardAdmitsNeitherUsesNorReplacesCookies(Place place) throws Exception {
    ContextHandler context = application("/");
    filter(context, "/*", COOKIE_LOGIN);
    builder.allowedOrigins("*");
    start(place, context);

    var answer = host.get(HANDSHAKE, "Origin", "https://any.test", "Cookie", "user=bob");

    assertThat(answer.statusCode()).isEqualTo(401);
    assertThat(answer.headers().allValues("Set-Cookie")).isEmpty();
  }

  @Test
  void aPageThatOnlyTheWildcardAdmitsIsRefusedIfItsLoginCannotBeWithheld() {
    ContextHandler context = application("/");
    filter(
        context,
        "/*",
        (request, response, chain) ->
            chain.doFilter(as(() -> "certificate", (HttpServletRequest) request), response));
    builder.allowedOrigins("*");
    start(Place.IN_CONTEXT, context);

    assertRefused(host.client("").header("Origin", "https://any.test"));
  }

  @Test
  void aPrincipalThatReadsItsNameFromTheRequestKeepsThatName() {
    ContextHandler context = application("/");
    filter(
        context,
        "/*",
        (request, response, chain) -> {
          HttpServletRequest http = (HttpServletRequest) request;
          chain.doFilter(as(() -> http.getHeader("X-User"), http), response);
        });
    start(Place.IN_CONTEXT, context);

    assertWritesAs("bob", host.client("").header("X-User", "bob"));
  }

  @Test
  void aMountBehindTheServletsFailsTheStartAndNamesTheFix() {
    ContextHandler context = application("/");
    context.getTail().setHandler(builder.build().handler());

    assertThatThrownBy(() -> host.start(context))
        .rootCause()
        .hasMessageContaining("context.insertHandler(ulda.handler())");
  }
}
