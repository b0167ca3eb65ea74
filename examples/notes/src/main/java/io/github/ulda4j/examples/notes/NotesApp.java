package io.github.ulda4j.examples.notes;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.Callable;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.resource.ResourceFactory;

/** A Jetty application that serves the notebook's page, with ulda4j mounted in front of it. */
public final class NotesApp {
  private NotesApp() {}

  /** Returns a started server. The storage is opened now, and closed when the server stops. */
  public static Server start(String host, int port, Callable<StorageAdapter> storage)
      throws Exception {
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server);
    connector.setHost(host);
    connector.setPort(port);
    server.addConnector(connector);
    server.setHandler(new PageHandler(ResourceFactory.of(server).newClassLoaderResource("web/")));
    server.insertHandler(UldaServer.builder().openStorage(storage).build().handler());
    server.setStopAtShutdown(true);
    server.start();
    return server;
  }
}
