package io.github.ulda4j.examples.notes;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.Callable;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ResourceHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.resource.ResourceFactory;

/** A Jetty application that serves the notebook's page, with ulda4j mounted in front of it. */
public final class NotesApp {
  /** The page runs its own files only, talks to its own server only, and cannot parse markup. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private NotesApp() {}

  /** Returns a started server. The storage is opened now, and closed when the server stops. */
  public static Server start(String host, int port, Callable<StorageAdapter> storage)
      throws Exception {
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server);
    connector.setHost(host);
    connector.setPort(port);
    server.addConnector(connector);
    server.setHandler(page(server));
    server.insertHandler(UldaServer.builder().openStorage(storage).build().handler());
    server.setStopAtShutdown(true);
    server.start();
    return server;
  }

  private static Handler page(Server server) {
    ResourceHandler files = new ResourceHandler();
    files.setBaseResource(ResourceFactory.of(server).newClassLoaderResource("web/"));
    files.setDirAllowed(false);
    files.setWelcomeFiles("index.html");
    files.setCacheControl("no-cache");
    return new Handler.Wrapper(files) {
      @Override
      public boolean handle(Request request, Response response, Callback callback)
          throws Exception {
        response
            .getHeaders()
            .put("Content-Security-Policy", POLICY)
            .put("X-Content-Type-Options", "nosniff");
        if (!super.handle(request, response, callback)) {
          response.setStatus(HttpStatus.NOT_FOUND_404);
          response.getHeaders().put(HttpHeader.CONTENT_TYPE, "text/plain;charset=utf-8");
          Content.Sink.write(response, true, "This link is damaged. Ask for it again.", callback);
        }
        return true;
      }
    };
  }
}
