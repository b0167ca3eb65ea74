package io.github.ulda4j.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Base64;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What holds in a servlet context besides: the host's login reaches the connection policy. */
abstract class ServletContract extends MountingContract {
  abstract Handler.Singleton sessionHandler(ContextHandler context);

  abstract SecurityHandler securityHandler(ContextHandler context);

  /** The servlet at /hello. With a parameter, it also begins, changes or ends a session. */
  static final class Hello extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
      if (request.getParameter("login") != null) {
        request.getSession().setAttribute("user", request.getParameter("login"));
      } else if (request.getParameter("logout") != null) {
        request.getSession().invalidate();
      } else if (request.getParameter("remove") != null) {
        request.getSession().removeAttribute(request.getParameter("remove"));
      } else if (request.getParameter("count") != null) {
        request.getSession().setAttribute("count", request.getParameter("count"));
      } else if (request.getParameter("renew") != null) {
        request.changeSessionId();
      }
      response.getWriter().print("hello");
    }
  }

  @ParameterizedTest
  @CsvSource({"WEBSOCKET", "POLLING"})
  void aLoginInTheHttpSessionAdmitsAClient(Transport transport) throws Exception {
    UldaServer ulda =
        Host.ulda()
            .connectionPolicy(
                handshake ->
                    handshake.session().get("user") instanceof String name
                        ? Admission.accept(() -> name)
                        : Admission.refuse("Log in"))
            .build();
    ContextHandler context = application("/app");
    sessionHandler(context).insertHandler(ulda.handler());
    host.start(context);
    String cookie = logIn("/app/hello?login=ann");
    ClientBuilder ann = host.client("/app").transport(transport).header("Cookie", cookie);

    assertThatThrownBy(host.client("/app").transport(transport)::connect).hasMessage("Log in");
    UldaClient connected = host.connect(ann);
    assertThat(connected.call(Command.hello())).isEqualTo(Reply.OK);

    host.get("/app/hello?logout", "Cookie", cookie);
    connected.awaitDisconnect();
    assertThatThrownBy(ann::connect).hasMessage("Log in");
  }

  @ParameterizedTest
  @CsvSource({"WEBSOCKET", "POLLING"})
  void theUserOfASecurityHandlerIsKnownWithoutAConstraint(Transport transport) {
    UldaServer ulda =
        Host.ulda()
            .connectionPolicy(
                handshake ->
                    handshake.user() == null
                        ? Admission.refuse("Log in")
                        : Admission.accept(handshake.user()))
            .build();
    ContextHandler context = application("/app");
    SecurityHandler security = securityHandler(context);
    Host.useBasicLogin(security);
    security.insertHandler(ulda.handler());
    host.start(context);

    assertThatThrownBy(basic("ann:wrong").transport(transport)::connect).hasMessage("Log in");
    host.connect(basic("ann:right").transport(transport));
    assertThat(ulda.disconnect(user -> user.getName().equals("ann"))).isEqualTo(1);
  }

  /** Returns the session cookie that the path sets. */
  String logIn(String path) throws Exception {
    return host.get(path).headers().firstValue("Set-Cookie").orElseThrow().split(";")[0];
  }

  private ClientBuilder basic(String login) {
    String encoded = Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
    return host.client("/app").header("Authorization", "Basic " + encoded);
  }
}
