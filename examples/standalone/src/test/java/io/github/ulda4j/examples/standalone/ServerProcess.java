package io.github.ulda4j.examples.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.postgres.Reaper;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The built jar, running as a process that does not outlive this JVM.
 *
 * <pre>{@code
 * try (ServerProcess server = ServerProcess.with("--memory").heap("256m").start()) {
 *   connect(server.url());
 * }
 * }</pre>
 */
public final class ServerProcess implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final Path JAR =
      Path.of(System.getProperty("standalone.jar", "target/ulda-standalone.jar")).toAbsolutePath();
  private static final Pattern LISTENING = Pattern.compile("is listening on (\\S+)");
  private static final Pattern HEAP_USED = Pattern.compile("used (\\d+)K");
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Path directory = Files.createTempDirectory("ulda-standalone");
  private final StringBuffer log = new StringBuffer();
  private final CompletableFuture<URI> url = new CompletableFuture<>();
  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();
  private final Process process;
  private final Reaper reaper;

  /** How a process is started. One launcher can start any number of them. */
  public static final class Launcher {
    private final List<String> options;
    private final Map<String, String> environment = new HashMap<>(Map.of("ULDA_PORT", "0"));
    private final List<String> jvmFlags = new ArrayList<>();
    private String heap = "256m";
    private List<String> shell = List.of();
    private List<String> program = List.of("-jar", JAR.toString());

    private Launcher(List<String> options) {
      this.options = options;
    }

    /** Sets {@code -Xmx}, which is otherwise 256m. */
    public Launcher heap(String size) {
      heap = size;
      return this;
    }

    /** Adds flags for the JVM. They override the quick-starting ones. */
    public Launcher jvm(String... flags) {
      jvmFlags.addAll(List.of(flags));
      return this;
    }

    /** Runs a class of the tests, with the jar on its class path. */
    Launcher main(Class<?> host) {
      URI classes = URI.create(host.getProtectionDomain().getCodeSource().getLocation().toString());
      program = List.of("-cp", JAR + File.pathSeparator + Path.of(classes), host.getName());
      return this;
    }

    /** Limits the file descriptors of the process. */
    Launcher descriptors(int most) {
      shell = List.of("sh", "-c", "ulimit -n " + most + " && exec \"$@\"", "sh");
      return this;
    }

    /** Sets the port, which is otherwise a free one. */
    public Launcher port(int port) {
      return environment("ULDA_PORT", String.valueOf(port));
    }

    /** Sets a variable. The {@code ULDA_*} variables of this JVM are not inherited. */
    public Launcher environment(String name, String value) {
      environment.put(name, value);
      return this;
    }

    /** Removes a variable. */
    public Launcher without(String name) {
      environment.remove(name);
      return this;
    }

    /** Returns the process as it would be started in a directory, for a test of its streams. */
    ProcessBuilder in(Path directory) {
      List<String> command = new ArrayList<>(shell);
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
      command.addAll(List.of("-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError"));
      command.addAll(jvmFlags);
      command.add("-Djava.io.tmpdir=" + directory);
      command.addAll(program);
      command.addAll(options);
      ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
      // The JVM prints a line about each of its own option variables.
      builder.environment().keySet().removeIf(name -> name.matches("ULDA_.*|.*JAVA.*_OPTIONS"));
      builder.environment().putAll(environment);
      return builder;
    }

    /** Starts a process and waits until it listens. */
    public ServerProcess start() {
      ServerProcess server = spawn();
      server.url();
      return server;
    }

    /** Starts a process and returns at once. */
    public ServerProcess spawn() {
      try {
        return new ServerProcess(this);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private ServerProcess(Launcher launcher) throws IOException {
    process = launcher.in(directory).redirectErrorStream(true).start();
    reaper = new Reaper("kill -9 $1; rm -rf \"$2\"", process.pid(), directory);
    Thread reader = new Thread(this::readLog, "server-log");
    reader.setDaemon(true);
    reader.start();
  }

  /** Begins with the options of the command line. */
  public static Launcher with(String... options) {
    return new Launcher(List.of(options));
  }

  /** Waits until it listens and returns where. Fails with the log if it exits instead. */
  public URI url() {
    return waitFor(url);
  }

  /** Returns the port that it listens on. */
  public int port() {
    return url().getPort();
  }

  /** Returns its working directory, which is deleted when it ends. */
  public Path directory() {
    return directory;
  }

  /** Returns what it has written to both streams so far. */
  public String log() {
    return log.toString();
  }

  /** Returns what it has written since the line that says where it listens. */
  public String logWhileListening() {
    return log().split(LISTENING + ".*\n", 2)[1];
  }

  /** Returns whether it is still running. */
  public boolean isAlive() {
    return process.isAlive();
  }

  /** Fetches a path such as {@code /ready}. */
  public HttpResponse<String> get(String path) {
    HttpRequest request = HttpRequest.newBuilder(url().resolve(path)).build();
    return waitFor(HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()));
  }

  /** Returns the sum of the samples on {@code /metrics} whose lines begin like this. */
  public double metric(String prefix) {
    return get("/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
        .reduce(Double::sum)
        .orElseThrow(() -> new AssertionError("there is no metric " + prefix));
  }

  /** Has G1 collect all garbage, and returns the bytes of heap that are still in use. */
  long liveHeap() throws IOException {
    diagnose("GC.run");
    Matcher used = HEAP_USED.matcher(diagnose("GC.heap_info"));
    return Long.parseLong(used.results().findFirst().orElseThrow().group(1)) * 1024;
  }

  /** Unlike {@link #liveHeap}, counts no garbage that a busy server makes after the collection. */
  long liveObjectBytes() throws IOException {
    String histogram = diagnose("GC.class_histogram").strip();
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1));
  }

  private String diagnose(String command) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process tool = new ProcessBuilder(jcmd, Long.toString(process.pid()), command).start();
    return new String(tool.getInputStream().readAllBytes(), UTF_8);
  }

  /** Waits until every budget is back to zero. */
  public void awaitIdle() {
    await().atMost(PATIENCE).until(() -> metric("ulda_budget_used") == 0);
  }

  /** Connects a client over WebSocket. */
  public UldaClient connect() {
    return UldaClient.builder(url()).transport(Transport.WEBSOCKET).timeout(PATIENCE).connect();
  }

  /** Waits until {@code /ready} has this status. */
  public void awaitReadiness(int status) {
    await().atMost(PATIENCE).until(() -> get("/ready").statusCode() == status);
  }

  /** Sends SIGTERM and returns at once. */
  public void terminate() {
    process.toHandle().destroy();
  }

  /** Sends SIGKILL and waits until it is gone. */
  public void kill() {
    process.toHandle().destroyForcibly();
    exitCode();
  }

  /** Waits until it has ended and its log is complete. */
  public int exitCode() {
    return waitFor(exitCode);
  }

  @Override
  public void close() {
    kill();
  }

  private void readLog() {
    try (BufferedReader lines = process.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        log.append(line).append('\n');
        Matcher listening = LISTENING.matcher(line);
        if (listening.find()) {
          url.complete(URI.create(listening.group(1)));
        }
      }
    } catch (IOException e) {
      log.append(e).append('\n');
    }
    int status = process.onExit().join().exitValue();
    // At once, before the system can give the ID to another process.
    reaper.close();
    url.completeExceptionally(new IllegalStateException("exited with " + status));
    exitCode.complete(status);
  }

  private <T> T waitFor(CompletableFuture<T> future) {
    try {
      return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (Exception e) {
      throw new AssertionError("the server's log is:\n" + log, e);
    }
  }
}
