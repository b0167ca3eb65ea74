package io.github.ulda4j.benchmarks;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.PostgresStorage;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandler;

/** The library as a host mounts it: in a context, on a stock Jetty connector. */
public final class MountedServer {
  private MountedServer() {}

  /** Takes a port and a database URL. */
  public static void main(String[] args) throws Exception {
    UldaServer ulda = UldaServer.builder().storage(PostgresStorage.open(args[1])).build();
    Server host =
        new Server(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])));
    host.setHandler(new ContextHandler(ulda.handler(), "/"));
    host.start();
  }
}
