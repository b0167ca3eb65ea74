package app;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.PostgresStorage;

/** Prints its port, and serves until its input ends. */
public final class Main {
  public static void main(String[] args) throws Exception {
    try (UldaServer server =
        UldaServer.builder().openStorage(() -> PostgresStorage.open(args[0])).build()) {
      System.out.println(server.listen("127.0.0.1", 0).port());
      System.in.read();
    }
  }
}
