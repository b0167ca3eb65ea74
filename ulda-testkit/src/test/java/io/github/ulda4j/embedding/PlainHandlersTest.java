package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Reply;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.server.WebSocketUpgradeHandler;
import org.junit.jupiter.api.Test;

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
