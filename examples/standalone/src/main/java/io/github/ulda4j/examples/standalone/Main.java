package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.StorageException;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.UnresolvedAddressException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a command, or else a server, which it stops gracefully on SIGTERM or Ctrl-C. */
public final class Main {
  private static final int WRONG_OPTION = 2;
  private static final int FAILED = 1;

  private Main() {}

  /** A server runs until the JVM is told to stop; {@code --help} lists the commands and options. */
  public static void main(String[] args) {
    try {
      requireWorkingDirectory();
      Options options = new Options(args, System.getenv());
      if (options.wantsHelp()) {
        System.out.print(options.help());
      } else if (options.wantsVersion()) {
        System.out.println("ulda4j " + Main.class.getPackage().getImplementationVersion());
      } else if (options.command().isPresent()) {
        Commands.run(options.command().get(), Store.chosenBy(options));
      } else {
        serve(options);
      }
    } catch (IllegalArgumentException wrong) {
      exit(WRONG_OPTION, wrong.getMessage());
    } catch (StorageException | UncheckedIOException | IllegalStateException failure) {
      // A SIGTERM during the start shows as an IllegalStateException.
      exit(FAILED, failure.getMessage());
    }
  }

  /**
   * The JVM replaces what its locale cannot decode of the directory's name. It would then resolve
   * relative paths against another directory, and parts of the JDK would fail to load.
   */
  private static void requireWorkingDirectory() {
    if (System.getProperty("user.dir").contains("\uFFFD")) {
      throw new IllegalArgumentException(
          "the name of the working directory has characters that the locale cannot decode;"
              + " set LC_ALL=C.UTF-8, or start in another directory");
    }
  }

  private static void serve(Options options) {
    String host = options.host();
    int port = options.get(OptionTable.PORT, Amounts::port).orElse(OptionTable.DEFAULT_PORT);
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    UldaMetrics metrics = new UldaMetrics(registry);
    UldaServerBuilder builder = UldaServer.builder().observer(metrics);
    options.configure(builder);
    new Login(options).configure(builder);
    Store store = Store.chosenBy(options);
    builder.openStorage(store::open);

    UldaServer server = builder.build();
    metrics.bindBudgets(server);
    server.handler().setHandler(new MetricsHandler(registry));
    Runtime.getRuntime().addShutdownHook(new Thread(server::close, "ulda-shutdown"));
    listen(server, host, port);
    for (String name : options.unknownVariables()) {
      System.err.println("ulda4j: ignoring " + name + ", which is no option; see --help");
    }
    String authority =
        (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
            + ":"
            + server.port();
    String path = options.get(OptionTable.PATH, text -> " with the path " + text).orElse("");
    System.out.println(
        "ulda4j is listening on http://" + authority + path + " and stores in " + store);
  }

  private static void listen(UldaServer server, String host, int port) {
    try {
      server.listen(host, port);
    } catch (UncheckedIOException failure) {
      IOException jetty = Objects.requireNonNull(failure.getCause());
      Throwable cause = Objects.requireNonNullElse(jetty.getCause(), jetty);
      String why =
          cause instanceof UnresolvedAddressException ? "no such host" : cause.getMessage();
      throw new UncheckedIOException("cannot listen on " + host + ":" + port + ": " + why, jetty);
    }
  }

  private static void exit(int status, @Nullable String message) {
    System.err.println("ulda4j: " + String.valueOf(message).replaceAll("\\R", " "));
    System.exit(status);
  }
}
