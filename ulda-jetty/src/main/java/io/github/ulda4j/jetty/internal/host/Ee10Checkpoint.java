package io.github.ulda4j.jetty.internal.host;

import jakarta.servlet.Servlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import org.eclipse.jetty.ee10.servlet.ServletHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.handler.ContextHandler;

/**
 * Wraps the servlets of an ee10 context. A filter of ours could be followed by one that the host
 * adds later, and a servlet of ours would miss the filters that are mapped to a servlet's name.
 */
record Ee10Checkpoint(ContextHandler context) implements ServletHolder.WrapFunction {
  static Ee10Checkpoint install(ContextHandler context) {
    if (context.getBean(Ee10Checkpoint.class) == null) {
      context.addBean(new Ee10Checkpoint(context));
    }
    return context.getBean(Ee10Checkpoint.class);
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
