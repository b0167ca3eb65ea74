package io.github.ulda4j.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/**
 * Uploads large records all at once, then downloads them all at once, and prints the seconds of
 * each as a line of JSON. Any refusal or wrong byte fails the run.
 */
public final class Transfers {
  private Transfers() {}

  /**
   * Takes the {@code port}, the {@code payload}, and how many {@code uploads} and {@code
   * downloads}.
   */
  public static void main(String[] args) throws IOException {
    Options options = new Options(args);
    Endpoint server = new Endpoint(options.number("port", 3000), "websocket", false);
    int size = options.number("payload", 100 << 20);
    int uploads = options.number("uploads", 16);
    int downloads = options.number("downloads", 50);
    options.requireAllTaken();

    Loop loop = new Loop();
    List<Chain> chains = Chain.fresh(uploads, new Payloads(size, size));
    Client creator = Client.connect(loop, server);
    loop.await(done -> Commands.create(creator, chains, done));
    creator.close();

    System.out.printf(
        Locale.ROOT,
        "{\"uploadSeconds\":%.3f,\"downloadSeconds\":%.3f}%n",
        secondsFor(loop, Client.connect(loop, server, uploads), Commands::update, chains),
        secondsFor(loop, Client.connect(loop, server, downloads), Commands::read, chains));
  }

  /** Deals the records out to the clients, one each, and waits for the last to finish. */
  private static double secondsFor(
      Loop loop, List<Client> clients, Commands.Command command, List<Chain> chains) {
    long start = System.nanoTime();
    loop.await(
        done -> {
          Runnable arrive = Loop.afterCalls(clients.size(), done);
          for (int i = 0; i < clients.size(); i++) {
            command.send(clients.get(i), List.of(chains.get(i % chains.size())), arrive);
          }
        });
    return (System.nanoTime() - start) / 1e9;
  }
}
