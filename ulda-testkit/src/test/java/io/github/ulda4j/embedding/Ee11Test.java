package io.github.ulda4j.embedding;

import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.ee11.websocket.server.config.JettyWebSocketServletContainerInitializer;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

@DisabledIfSystemProperty(named = "expected.jetty", matches = "12.0.")
class Ee11Test extends ServletContract {
  @Override
  ContextHandler application(String contextPath) {
    ServletContextHandler context = new ServletContextHandler(contextPath, true, true);
    context.addServlet(new Hello(), "/hello");
    JettyWebSocketServletContainerInitializer.configure(
        context, (servlets, sockets) -> sockets.addMapping("/echo", (in, out) -> new Echo()));
    return context;
  }

  @Override
  Handler.Singleton sessionHandler(ContextHandler context) {
    return ((ServletContextHandler) context).getSessionHandler();
  }

  @Override
  SecurityHandler securityHandler(ContextHandler context) {
    return ((ServletContextHandler) context).getSecurityHandler();
  }
}
