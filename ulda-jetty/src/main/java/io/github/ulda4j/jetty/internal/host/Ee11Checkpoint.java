package io.github.ulda4j.jetty.internal.host;

import jakarta.servlet.Servlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import org.eclipse.jetty.ee11.servlet.ServletHandler;
import org.eclipse.jetty.ee11.servlet.ServletHolder;
import org.eclipse.jetty.server.handler.ContextHandler;

/** The twin of {@link Ee10Checkpoint}, since the two environments share no servlet types. */
record Ee11Checkpoint(ContextHandler context) implements ServletHolder.WrapFunction {
  static Ee11Checkpoint install(ContextHandler context) {
    if (context.getBean(Ee11Checkpoint.class) == null) {
      context.addBean(new Ee11Checkpoint(context));
    }
    return context.getBean(Ee11Checkpoint.class);
  }

  void ensureServlet(String path) {
    ServletHandler servlets = context.getDescendant(ServletHandler.class);
    if (servlets.getMatchedServlet(path) == null) {
      servlets.addServletWithMapping(ServletHandler.Default404Servlet.class, path + "*");
    }
  }

  @Override
  public Servlet wrapServlet(Servlet servlet) {
    return new ServletHolder.Wrapper(servlet) {
      @Override
      public void service(ServletRequest request, ServletResponse response)
          throws ServletException, IOException {
        if (!PendingHandshake.pass(context, request)) {
          super.service(request, response);
        }
      }
    };
  }
}
