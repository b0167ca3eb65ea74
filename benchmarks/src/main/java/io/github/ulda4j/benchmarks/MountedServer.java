package io.github.ulda4j.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** The library as a host mounts it: in a context, on a stock Jetty connector. */
public final class MountedServer {
  /** The host's pool has room for the 12 connections that storage uses, and as many of its own. */
  static final int POOL_SIZE = 24;

  private MountedServer() {}

  /**
   * Takes a {@code port}, a {@code database} as a JDBC URL, the kind of {@code storage} and of
   * {@code plugins}, whether records are {@code owned}, whether a consumer reads a {@code journal},
   * the kind of their {@code lifetimes}, and for TLS a {@code keyStore} with its {@code
   * keyStorePassword}.
   */
  public static void main(String[] args) throws Exception {
    Options options = new Options(args);
    UldaServerBuilder builder =
        UldaServer.builder()
            .storage(storage(options.text("storage", "own-pool"), options.text("database", "")));
    addPlugins(builder, options.text("plugins", "none"));
    if (options.flag("owned")) {
      builder.ownership(OwnedServer.OWNERSHIP);
    }

    if (options.flag("journal")) {
      builder.journal("benchmark", entries -> {});
    }
    addLifetimes(builder, options.text("lifetimes", "none"));
    Server host = new Server();
    ServerConnector connector =
        connector(host, options.text("keyStore", ""), options.text("keyStorePassword", ""));
    connector.setHost("127.0.0.1");
    connector.setPort(options.number("port", 3000));
    options.requireAllTaken();
    host.addConnector(connector);
    host.setHandler(new ContextHandler(builder.build().handler(), "/"));
    host.start();
  }

  private static StorageAdapter storage(String kind, String database) throws SQLException {
    return switch (kind) {
      case "own-pool" -> PostgresStorage.open(database);
      case "host-pool" -> PostgresStorage.open(hostPool(database));
      case "four-methods" -> new FourMethodStorage(hostPool(database));
      case "joined" -> GroupCommitStorage.joining(storage("four-methods", database));
      case "slow-commits" -> new SlowCommitStorage();
      default -> throw new IllegalArgumentException("unknown storage: " + kind);
    };
  }

  private static DataSource hostPool(String database) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(database);
    pool.setMaximumPoolSize(POOL_SIZE);
    return pool;
  }

  private static void addLifetimes(UldaServerBuilder builder, String kind) {
    Duration day = Duration.ofDays(1);
    switch (kind) {
      case "none" -> {}
      case "fixed" -> builder.lifetimes(LifetimePolicy.afterEachWrite(day));
      case "function" -> builder.lifetimes((access, entry) -> Lifetime.of(day));
      default -> throw new IllegalArgumentException("unknown lifetimes: " + kind);
    }
  }

  private static void addPlugins(UldaServerBuilder builder, String kind) {
    switch (kind) {
      case "none" -> {}
      case "idle" -> addPlugins(builder, Plugins.IDLE_POLICY);
      case "blocking" -> addPlugins(builder, Plugins::blockEmptyUpdates);
      default -> throw new IllegalArgumentException("unknown plugins: " + kind);
    }
  }

  private static void addPlugins(UldaServerBuilder builder, AccessPolicy policy) {
    builder
        .connectionPolicy(Plugins.userForEachConnection())
        .accessPolicy(policy)
        .proofVerifier(Plugins.IDLE_VERIFIER);
  }

  private static ServerConnector connector(Server host, String keyStore, String password) {
    if (keyStore.isEmpty()) {
      return new ServerConnector(host);
    }
    SslContextFactory.Server tls = new SslContextFactory.Server();
    tls.setKeyStorePath(keyStore);
    tls.setKeyStorePassword(password);
    return new ServerConnector(host, tls);
  }
}
