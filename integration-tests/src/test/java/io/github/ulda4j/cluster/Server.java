package io.github.ulda4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.examples.standalone.ServerProcess;
import io.github.ulda4j.postgres.TcpProxy;
import io.github.ulda4j.postgres.TestClusterPair;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;

/** A place in the cluster, which one process after another fills. */
final class Server implements AutoCloseable {
  private static final String LISTENING = "is listening on";
  private static final int CANNOT_START = 1;

  private final TestClusterPair postgres;
  private final List<TcpProxy> links;
  private final String databaseUrl;
  private final ServerProcess.Launcher launcher;
  private final AtomicLongArray writes = new AtomicLongArray(Outcome.values().length);
  private volatile ServerProcess process;
  private boolean wanted;

  Server(TestClusterPair postgres, List<InetSocketAddress> hosts, Function<int[], String> urlVia) {
    this.postgres = postgres;
    links = hosts.stream().map(TcpProxy::new).toList();
    databaseUrl = urlVia.apply(links.stream().mapToInt(TcpProxy::port).toArray());
    launcher =
        ServerProcess.with("--database", databaseUrl)
            .environment("ULDA_JWT_SECRET", Login.SECRET)
            .environment("ULDA_EXPIRE_AFTER", "1d")
            .environment("ULDA_QUOTA", Integer.toString(Quotas.BYTES));
    start();
  }

  /** Returns what carries everything between this server and the current primary. */
  TcpProxy link() {
    return links.get(postgres.hosts().indexOf(postgres.primary()));
  }

  /** Returns a URL that leads over this server's links. */
  String databaseUrl() {
    return databaseUrl;
  }

  /** Starts a process, and does not wait for it. */
  void start() {
    process = launcher.spawn();
    wanted = true;
  }

  void kill() {
    wanted = false;
    process.kill();
    checkLog();
  }

  /** Sends SIGTERM, and waits for the process to end. */
  void terminate() {
    wanted = false;
    process.terminate();
    process.exitCode();
    checkLog();
  }

  /** Starts again if the database was away at the last attempt. Any other exit is a fault. */
  void supervise() {
    if (wanted && !process.isAlive()) {
      int status = process.exitCode();
      assertThat(process.log()).doesNotContain(LISTENING).contains("PostgreSQL");
      assertThat(status).isEqualTo(CANNOT_START);
      start();
    }
  }

  boolean isWanted() {
    return wanted;
  }

  /** Returns where it listens, if it does. */
  Optional<URI> url() {
    ServerProcess current = process;
    return current.isAlive() && current.log().contains(LISTENING)
        ? Optional.of(current.url())
        : Optional.empty();
  }

  boolean isReady() {
    return url().isPresent() && process.get("/ready").statusCode() == 200;
  }

  /** Returns the lines of {@code /metrics} that give the use of a budget. */
  List<String> budgets() {
    return process
        .get("/metrics")
        .body()
        .lines()
        .filter(l -> l.startsWith("ulda_budget_used"))
        .toList();
  }

  String log() {
    return process.log();
  }

  void count(Outcome outcome) {
    writes.incrementAndGet(outcome.ordinal());
  }

  /** Returns how many of the writes sent here have ended like this. */
  long writes(Outcome outcome) {
    return writes.get(outcome.ordinal());
  }

  /** The core contains its own bugs by closing a connection, which no client could tell apart. */
  void checkLog() {
    assertThat(process.log())
        .doesNotContain("The server failed", "Exception in thread", "by force");
  }

  @Override
  public void close() {
    process.close();
    links.forEach(TcpProxy::close);
  }
}
