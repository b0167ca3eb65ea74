package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.session.Session;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Fields;
import org.eclipse.jetty.websocket.core.FrameHandler;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.eclipse.jetty.websocket.core.server.Handshaker;
import org.eclipse.jetty.websocket.core.server.WebSocketNegotiator;
import org.jspecify.annotations.Nullable;

/** The Socket.IO path: checks each request, and takes it to a new or an existing connection. */
public final class Endpoint {
  private static final HttpURI BLANK_URI = HttpURI.from("http://localhost/");

  private final Services services;
  private final Origins origins;
  private final WebSocketComponents webSockets;
  private final Handshaker handshaker = Handshaker.newInstance();
  private final Revocations revocations = new Revocations();

  public Endpoint(Services services, Origins origins, WebSocketComponents webSockets) {
    this.services = services;
    this.origins = origins;
    this.webSockets = webSockets;
  }

  public void handle(Exchange exchange, Screening screening) throws Exception {
    if (!origins.admit(exchange, services.log())) {
      refuse(exchange, Exchange.Problem.FORBIDDEN);
      return;
    }
    if (HttpMethod.OPTIONS.is(exchange.request().getMethod())) {
      Origins.preflight(exchange);
      return;
    }
    Fields query = queryOf(exchange.request());
    if (query == null) {
      refuse(exchange, Exchange.Problem.BAD_REQUEST);
      return;
    }
    String transport = query.getValue("transport");
    String sid = query.getValue("sid");
    Connection known = sid == null ? null : services.pollingSessions().get(sid);
    if (!"polling".equals(transport) && !"websocket".equals(transport)) {
      refuse(exchange, Exchange.Problem.UNKNOWN_TRANSPORT);
    } else if (!"4".equals(query.getValue("EIO"))) {
      services.log().warn("Refused a client without Engine.IO 4: it needs Socket.IO 3 or later");
      refuse(exchange, Exchange.Problem.UNSUPPORTED_VERSION);
    } else if (query.get("j") != null) {
      refuse(exchange, Exchange.Problem.BAD_REQUEST);
    } else if (sid != null && known == null) {
      services
          .log()
          .info(
              "Refused a request for an unknown session: it has ended, or it is on another server"
                  + " and polling needs sticky sessions");
      refuse(exchange, Exchange.Problem.UNKNOWN_SID);
    } else if (known == null) {
      handshake(exchange, transport.equals("websocket"), screening);
    } else if (transport.equals("websocket")) {
      acceptWebSocket(exchange, () -> upgrade(known));
    } else {
      known.transport().handle(exchange);
    }
  }

  /**
   * Drops the sessions that match, and those that do once they are in. Returns how many were
   * dropped now.
   */
  public int disconnect(Predicate<Session> matches) {
    revocations.add(matches);
    List<Session> dropped = services.router().sessions().stream().filter(matches).toList();
    dropped.forEach(session -> session.close(CloseReason.REVOKED, "it was disconnected"));
    return dropped.size();
  }

  /** Prepares for a stop during which no request will reach this endpoint. */
  public void cutOff() {
    services.pollingSessions().values().forEach(connection -> connection.transport().cutOff());
  }

  /** Refuses a request that belongs to no connection, so no close will give the reason. */
  private void refuse(Exchange exchange, Exchange.Problem problem) {
    RefusalReason reason =
        switch (problem) {
          case FORBIDDEN -> RefusalReason.ORIGIN;
          case UNKNOWN_SID -> RefusalReason.UNKNOWN_SESSION;
          case UNAVAILABLE ->
              services.router().isStopping() ? RefusalReason.STOPPING : RefusalReason.OVERLOAD;
          default -> RefusalReason.MALFORMED;
        };
    services
        .router()
        .requestRefused(reason, reason == RefusalReason.OVERLOAD ? Limit.CONNECTIONS : null);
    exchange.refuse(problem);
  }

  /** Returns null if it is malformed. */
  private static @Nullable Fields queryOf(Request request) {
    try {
      return Request.extractQueryParameters(request);
    } catch (RuntimeException malformed) {
      return null;
    }
  }

  private void handshake(Exchange exchange, boolean webSocket, Screening screening)
      throws Exception {
    Request request = exchange.request();
    if (webSocket && !handshaker.isWebSocketUpgradeRequest(request)) {
      refuse(exchange, Exchange.Problem.BAD_REQUEST);
      return;
    }
    if (!webSocket && !HttpMethod.GET.is(request.getMethod())) {
      refuse(exchange, Exchange.Problem.BAD_HANDSHAKE_METHOD);
      return;
    }
    // The mark comes first, so that a logout while the host checks the login is not missed.
    Revocations.Mark arrival = revocations.now();
    boolean withLogin = origins.trusts(request);
    screening.screen(
        exchange,
        withLogin,
        visitor -> {
          // The host's filters may have replaced our CORS headers.
          origins.admit(exchange, services.log());
          if (!withLogin && visitor.user() != null) {
            // The browser has lent a login that cannot be withheld, such as a client certificate.
            refuse(exchange, Exchange.Problem.FORBIDDEN);
            return;
          }
          ConnectionAdmitter admitter =
              new ConnectionAdmitter(
                  services, request, withLogin ? visitor : Visitor.ANONYMOUS, withLogin, arrival);
          if (webSocket) {
            acceptWebSocket(exchange, () -> openWebSocket(exchange, admitter));
          } else {
            openPolling(exchange, admitter);
          }
        });
  }

  private void openPolling(Exchange exchange, ConnectionAdmitter admitter) {
    Connection connection = open(exchange, admitter, PollingTransport::new);
    if (connection != null) {
      connection.transport().handle(exchange);
      connection.engine().openPolling();
    }
  }

  private void acceptWebSocket(Exchange exchange, Supplier<@Nullable FrameHandler> opener) {
    WebSocketNegotiator negotiator =
        (request, response, callback) -> {
          // Ciphertext does not compress, and trying slows fan-out.
          response.setExtensions(List.of());
          return opener.get();
        };
    if (!handshaker.upgradeRequest(
        negotiator,
        SelectorReads.of(withoutUri(exchange.request())),
        exchange.response(),
        exchange.callback(),
        webSockets,
        WebSocketTransport::configure)) {
      refuse(exchange, Exchange.Problem.BAD_REQUEST);
    }
  }

  /** Jetty would keep the URI for as long as the WebSocket, and log it if it is malformed. */
  private static Request withoutUri(Request request) {
    return new Request.Wrapper(request) {
      @Override
      public HttpURI getHttpURI() {
        return BLANK_URI;
      }
    };
  }

  private @Nullable WebSocketTransport openWebSocket(
      Exchange exchange, ConnectionAdmitter admitter) {
    Connection connection = open(exchange, admitter, WebSocketTransport::new);
    if (connection == null) {
      return null;
    }
    connection.engine().openWebSocket();
    return (WebSocketTransport) connection.transport();
  }

  private static FrameHandler upgrade(Connection connection) {
    WebSocketTransport socket = connection.transport().beginUpgrade();
    return socket == null ? new SurplusWebSocket() : socket;
  }

  private @Nullable Connection open(
      Exchange exchange, ConnectionAdmitter admitter, Function<Connection, Transport> transport) {
    ClientLibrary library = ClientLibrary.of(exchange.request());
    Optional<Session> session =
        services
            .router()
            .open(
                admitter.address(),
                opened -> new Connection(services, opened, library, admitter, transport));
    if (session.isEmpty()) {
      refuse(exchange, Exchange.Problem.UNAVAILABLE);
      return null;
    }
    Connection connection = (Connection) session.get().peer();
    admitter.chargeHeadersTo(connection);
    return connection;
  }
}
