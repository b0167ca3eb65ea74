package io.github.ulda4j.jetty.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.settings.Settings;
import io.socket.engineio.server.EngineIoServer;
import io.socket.engineio.server.EngineIoServerOptions;
import io.socket.engineio.server.EngineIoSocket;
import io.socket.socketio.server.SocketIoServer;
import io.socket.socketio.server.SocketIoServerOptions;
import io.socket.socketio.server.parser.IOParser;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.Locale;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The libraries' servers, and the one thread on which they and their timers run. Their monitors
 * deadlock and their state races between threads; on a single thread they can do neither.
 */
public final class Engine {
  final EngineIoServer server;
  private final Settings settings;
  private final Log log;
  private final EngineThread thread = new EngineThread();

  /** The session on whose behalf the libraries are running. */
  private @Nullable EngineSession current;

  public Engine(Settings settings, Log log) {
    this.settings = settings;
    this.log = log;
    EngineIoServerOptions options =
        EngineIoServerOptions.newFromDefault()
            .setCorsHandlingDisabled(true)
            .setAllowSyncPolling(true)
            .setPingInterval(millis(Timeout.PING_INTERVAL))
            .setPingTimeout(millis(Timeout.PING_TIMEOUT));
    options.setScheduledExecutorService(thread);
    server = new EngineIoServer(options);
    server.on("connection", args -> requireNonNull(current).opened((EngineIoSocket) args[0]));
    // The library's connect timeout leaks the session that it closes, so the Watchdog has its own.
    SocketIoServerOptions noTimeout =
        SocketIoServerOptions.newFromDefault().setConnectionTimeout(Integer.MAX_VALUE);
    var unused = new SocketIoServer(server, noTimeout);
  }

  /**
   * Loads the libraries' parser, which they would first do for a client. It needs
   * java.util.logging, which fails to load if the locale cannot spell the working directory.
   */
  public static void loadLibraries() throws IllegalAccessException {
    try {
      MethodHandles.lookup().ensureInitialized(IOParser.class);
    } catch (LinkageError failure) {
      throw new IllegalStateException(
          "the Socket.IO libraries cannot be loaded; if the name of the working directory is not"
              + " ASCII, set LC_ALL=C.UTF-8",
          failure);
    }
  }

  /** Lets the sessions finish closing, and ends the thread. */
  public void stop() throws InterruptedException {
    thread.execute(thread::shutdownNow);
    thread.awaitTermination(5, SECONDS);
  }

  /** The library's OPEN lacks maxPayload, and writes its numbers in the digits of the locale. */
  String openPacket(String sid, boolean polling) {
    return String.format(
        Locale.ROOT,
        "0{\"sid\":\"%s\",\"upgrades\":[%s],\"pingInterval\":%d,\"pingTimeout\":%d,\"maxPayload\":%d}",
        sid,
        polling ? "\"websocket\"" : "",
        millis(Timeout.PING_INTERVAL),
        millis(Timeout.PING_TIMEOUT),
        settings.limit(Limit.POLLING_BODY_BYTES));
  }

  /** Something to do with the libraries. */
  interface Task {
    void run() throws IOException;
  }

  void submit(EngineSession session, Task task) {
    thread.execute(() -> runFor(session, task));
  }

  private void runFor(EngineSession session, Task task) {
    current = session;
    try {
      task.run();
      session.collectOutput();
    } catch (Throwable failure) {
      log.failure("Engine.IO", failure);
      session.failed();
    } finally {
      current = null;
    }
  }

  private long millis(Timeout timeout) {
    return NANOSECONDS.toMillis(settings.nanos(timeout));
  }

  /**
   * Gives each timer to the session that set it, because the library leaves some running after a
   * close.
   */
  private final class EngineThread extends ScheduledThreadPoolExecutor {
    EngineThread() {
      super(1, task -> new Thread(task, "ulda-engine"), new DiscardPolicy());
      setRemoveOnCancelPolicy(true);
    }

    @Override
    public void execute(Runnable task) {
      var unused = super.schedule(task, 0, NANOSECONDS);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
      EngineSession owner = requireNonNull(current);
      ScheduledFuture<?> timer = super.schedule(() -> runFor(owner, task::run), delay, unit);
      owner.own(timer);
      return timer;
    }
  }
}
