package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.security.Constraint;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.session.SessionHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.server.WebSocketUpgradeHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlainHandlersTest extends MountingContract {
  @Override
  ContextHandler application(String contextPath) {
    ContextHandler context = new ContextHandler(contextPath);
    WebSocketUpgradeHandler sockets =
        WebSocketUpgradeHandler.from(
            host.jetty,
            context,
            container -> container.addMapping("/echo", (request, response, done) -> new Echo()));
    sockets.setHandler(new Hello());
    context.setHandler(sockets);
    return context;
  }

  @Test
  void theTestsRunOnTheJettyThatTheBuildChose() {
    assertThat(Server.getVersion()).startsWith(System.getProperty("expected.jetty", "12.1."));
  }

  @Test
  void itNeedsNoContext() throws Exception {
    UldaServer ulda = Host.ulda().build();
    ulda.handler().setHandler(new Hello());
    host.start(ulda.handler());

    assertThat(host.connect(host.client("")).call(Command.hello())).isEqualTo(Reply.OK);
    assertThat(host.get("/hello").body()).isEqualTo("hello");
  }

  @ParameterizedTest
  @CsvSource({"true, POLLING", "true, WEBSOCKET", "false, POLLING", "false, WEBSOCKET"})
  void aSecurityHandlerGuardsItFromEitherSide(boolean inFront, Transport transport)
      throws Exception {
    SecurityHandler security = helloBehindBasicLogin();
    host.jetty.setHandler(security);
    UldaServer ulda = Host.ulda().build();
    (inFront ? host.jetty : security).insertHandler(ulda.handler());
    host.jetty.start();
    ClientBuilder client = host.client("").transport(transport);

    assertThatThrownBy(client::connect).isInstanceOf(ConnectionRefusedException.class);
    host.connect(client.header("Authorization", "Basic YW5uOnJpZ2h0"));
    assertThat(ulda.disconnect(user -> user.getName().equals("ann"))).isOne();
  }

  @Test
  void sessionsBesideASecurityHandlerFailTheStartInsteadOfLettingEveryoneIn() {
    SessionHandler sessions = new SessionHandler();
    sessions.setHandler(new Hello());
    Handler handlers =
        new Handler.Sequence(Host.ulda().build().handler(), sessions, helloBehindBasicLogin());

    assertThatThrownBy(() -> host.start(handlers)).rootCause().hasMessageContaining("mount it");
  }

  private static SecurityHandler helloBehindBasicLogin() {
    SecurityHandler.PathMapped security = new SecurityHandler.PathMapped();
    security.put("/*", Constraint.from("user"));
    Host.useBasicLogin(security);
    security.setHandler(new Hello());
    return security;
  }

  private static final class Hello extends Handler.Abstract {
    @Override
    public boolean handle(Request request, Response response, Callback callback) {
      if (!Request.getPathInContext(request).equals("/hello")) {
        return false;
      }
      Content.Sink.write(response, true, "hello", callback);
      return true;
    }
  }
}
