package io.github.ulda4j.embedding;

import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.ee11.servlet.security.ConstraintMapping;
import org.eclipse.jetty.ee11.servlet.security.ConstraintSecurityHandler;
import org.eclipse.jetty.ee11.websocket.server.config.JettyWebSocketServletContainerInitializer;
import org.eclipse.jetty.security.Constraint;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

@DisabledIfSystemProperty(named = "expected.jetty", matches = "12.0.")
class Ee11Test extends ManyContextsContract {
  @Override
  ContextHandler application(String contextPath) {
    return application(contextPath, "/echo");
  }

  @Override
  ContextHandler withEchoEverywhere() {
    return application("/", "/*");
  }

  @Override
  ContextHandler withoutServlets() {
    ServletContextHandler context = new ServletContextHandler();
    context.getServletHandler().setEnsureDefaultServlet(false);
    return context;
  }

  @Override
  void constrain(ContextHandler context, String pathSpec) {
    ConstraintMapping mapping = new ConstraintMapping();
    mapping.setPathSpec(pathSpec);
    mapping.setConstraint(Constraint.from("user"));
    ((ConstraintSecurityHandler) securityHandler(context)).addConstraintMapping(mapping);
  }

  private static ContextHandler application(String contextPath, String echoPath) {
    ServletContextHandler context = new ServletContextHandler(contextPath, true, true);
    context.addServlet(new Hello(), "/hello");
    JettyWebSocketServletContainerInitializer.configure(
        context, (servlets, sockets) -> sockets.addMapping(echoPath, (in, out) -> new Echo()));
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
